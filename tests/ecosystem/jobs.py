from tests.jobs import answers, models, training_answers

__all__ = ["answers", "models", "training_answers"]
