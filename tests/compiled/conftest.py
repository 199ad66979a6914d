from tests.ecosystem.conftest import python, root

__all__ = ["python", "root"]
