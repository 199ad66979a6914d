import csv
import io
import math
from pathlib import Path

import numpy as np
import pytest

from probmodels import HMM, baum_welch, load, save
from probmodels.emissions import Categorical, FullGaussian, Gaussian, Independent, Mixture, Poisson

STICKY = [0.5, 0.5], [[0.99, 0.01], [0.01, 0.99]]
BASES = [[0.45, 0.05, 0.05, 0.45], [0.05, 0.45, 0.45, 0.05]]
LEVELS = HMM(*STICKY, Gaussian([0, 10], [1, 1]), states=("low", "high"))


@pytest.fixture
def small(cli):
    """A textbook model, under which 1 2 1 0 has probability 0.00740688 and the path 0 1 0 0."""
    emission = Categorical([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]])
    save(HMM([0.6, 0.4], [[0.3, 0.7], [0.8, 0.2]], emission), "small.json")


@pytest.mark.parametrize("text", ["1 2 1 0", "1,2, 1,0\r\n", "1\n2\n1\n0\n\n", "1210\n"])
def test_symbols_however_they_are_laid_out(cli, small, text):
    total = cli.json("hmm", "score", "small.json", stdin=text)["log_likelihood"]
    assert total == pytest.approx(math.log(0.00740688))
    assert cli("hmm", "decode", "small.json", stdin=text) == "0 1 0 0\n"


def test_a_wrong_symbol_is_not_split_into_right_ones(cli, small):
    assert "step 2 (from 0): '12'" in cli.refusal("hmm", "score", "small.json", stdin="0\n1\n12\n")


def test_several_sequences_are_scored_and_named_apart(cli):
    Path("days.txt").write_text("walk shop\nread read walk\n")
    facts = cli.json("hmm", "score", "weather.json", "days.txt", "-", stdin="shop")
    sequences = [["walk", "shop"], ["read", "read", "walk"], ["shop"]]
    expected = load("weather.json").log_likelihood_many(sequences).tolist()
    assert [each["name"] for each in facts["sequences"]] == ["days.txt#1", "days.txt#2", "stdin"]
    assert [each["log_likelihood"] for each in facts["sequences"]] == expected
    assert f"{sum(expected[:2]):.4f}" in cli("hmm", "score", "weather.json", "days.txt")
    Path("days.txt").write_text("walk shop\nread swim\n")
    assert "days.txt#2, step 1" in cli.refusal("hmm", "decode", "weather.json", "days.txt")


def test_a_column_of_symbols_with_gaps(cli):
    Path("diary.csv").write_text("day,did\n1,walk\n2,\n3,NA\n4, read\n")
    options = "--column", "did", "--missing", "NA"
    total = cli.json("hmm", "score", "weather.json", "diary.csv", *options)["log_likelihood"]
    assert total == load("weather.json").log_likelihood(["walk", None, None, "read"])


def test_symbols_match_in_either_unicode_form(cli):
    save(HMM([1], [[1]], Categorical([[0.75, 0.25]], ["cafe\u0301", "th\u00e9"])), "m")
    total = cli.json("hmm", "score", "m", stdin="caf\u00e9 the\u0301")["log_likelihood"]
    assert total == pytest.approx(math.log(0.75 * 0.25))


def test_an_impossible_sequence_is_still_valid_json(cli):
    save(HMM([1, 0], np.eye(2), Categorical(np.eye(2))), "m")
    assert float(cli.json("hmm", "score", "m", stdin="0 1")["log_likelihood"]) == -math.inf
    assert "stdin, step 1" in cli.refusal("hmm", "decode", "m", "-o", "out", stdin="0 1")


@pytest.mark.parametrize(("symbols", "missing"), [("ACGT", "N"), ("ACGT", None), ("acgt", None)])
def test_a_genome_becomes_bed_and_ambiguous_bases_are_missing(cli, symbols, missing):
    emission = Categorical(BASES, symbols, missing)
    save(model := HMM(*STICKY, emission, states=("AT rich", "GC")), "m")
    fasta = f">chr1 first\n{'at' * 10}\n{'GC' * 5}NRY{'GC' * 5}\n>empty\n>chr2\nGGCC\n"
    bed = "chr1\t0\t20\tAT_rich\nchr1\t20\t43\tGC\nchr2\t0\t4\tGC\n"
    assert cli("hmm", "decode", "m", stdin=fasta) == bed
    total = cli.json("hmm", "score", "m", stdin=">x\nANRG")["log_likelihood"]
    assert total == pytest.approx(model.log_likelihood([symbols[0], None, None, symbols[2]]))
    assert len(cli("hmm", "decode", "m", "--csv", stdin=fasta).splitlines()) == 1 + 43 + 4


def test_fitting_dna_ignores_ambiguity_codes_and_protein_keeps_them(cli):
    cli("hmm", "fit", "--states", 1, "-o", "dna", stdin=">x\n" + "ACGT" * 9 + "NR")
    assert load("dna").emission.symbols == tuple("ACGT")
    cli("hmm", "fit", "--states", 1, "-o", "protein", "--missing", "X", stdin=">x\nMKNRLXE")
    assert load("protein").emission.symbols == tuple("EKLMNR")


def test_decoding_numbers(cli):
    save(LEVELS, "m")
    Path("s.csv").write_text("year;level\n2001;0,25\n2002;NA\n2003;0,5\n2004;9,75\n")
    assert cli("hmm", "decode", "m", "s.csv") == "low\nlow\nlow\nhigh\n"
    assert cli("hmm", "decode", "m", "s.csv", "--bed") == "s.csv\t0\t3\tlow\ns.csv\t3\t4\thigh\n"
    assert cli.json("hmm", "decode", "m", "s.csv")["segments"][1] == {
        "state": "high",
        "start": 3,
        "end": 4,
    }
    rows = list(csv.DictReader(io.StringIO(cli("hmm", "decode", "m", "s.csv", "--csv"))))
    assert [row["observation"] for row in rows] == ["0.25", "", "0.5", "9.75"]
    expected = LEVELS.posteriors([0.25, None, 0.5, 9.75])[:, 1]
    assert [float(row["P(high)"]) for row in rows] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "emission",
    [
        Categorical(BASES, "ACGT"),
        Categorical(BASES),
        Categorical(BASES, ["=1+1", "b", "-", "+"]),
        Poisson([2, 20]),
        Gaussian([[0, 1e-9], [-5, 2e-9]], [[1, 1e-20], [1, 1e-20]]),
        FullGaussian([[0, 0], [5, 5]], [np.eye(2)] * 2),
        Mixture([[0.5, 0.5]] * 2, Gaussian([0, 1, 5, 6], [1] * 4)),
        Independent([Poisson([2, 20]), Gaussian([0, 5], [1, 1])]),
    ],
    ids=repr,
)
def test_samples_read_back_exactly_and_every_emission_is_described(cli, emission):
    save(model := HMM(*STICKY, emission), "m")
    cli("hmm", "sample", "m", "-n", 30, "--seed", 1, "-o", "drawn.txt")
    drawn = model.sample(30, seed=1)
    total = cli.json("hmm", "score", "m", "drawn.txt")["log_likelihood"]
    assert total == pytest.approx(model.log_likelihood(drawn.observations), rel=1e-12)
    assert cli.json("hmm", "sample", "m", "-n", 30, "--seed", 1)["states"] == drawn.states
    assert cli.json("inspect", "m")["emission"]["type"] == type(emission).__name__
    assert cli("inspect", "m").count("\nstate ") >= 2


def test_sampling_as_fasta_and_csv(cli):
    save(model := HMM(*STICKY, Categorical(BASES, "ACGT")), "m")
    fasta = cli("hmm", "sample", "m", "-n", 100, "--count", 2, "--seed", 0, "--fasta")
    first, second = ("".join(record.split()[1:]) for record in fasta.split(">")[1:])
    assert first == "".join(model.sample(100, seed=0).observations) != second
    header, *rows = cli("hmm", "sample", "m", "-n", 3, "--count", 2, "--csv").splitlines()
    assert (header, len(rows)) == ("sequence,step,observation,state", 6)
    assert "single letters" in cli.refusal("hmm", "sample", "weather.json", "--fasta")


def test_fitting_finds_the_number_of_states(cli):
    np.savetxt("s.txt", LEVELS.sample(1000, seed=3).observations)
    facts = cli.json("hmm", "fit", "s.txt", "--states", "1-3", "-o", "m.json", "--plot", "p.png")
    assert (facts["states"], facts["steps"], list(facts["bic"])) == (2, 1000, ["1", "2", "3"])
    assert load("m.json").emission.means == pytest.approx([0, 10], abs=0.3)
    cli("hmm", "decode", "m.json", "s.txt", "--plot", "a.png", "--plot-trellis", "b.png")
    assert all(Path(f"{name}.png").read_bytes().startswith(b"\x89PNG") for name in "pab")


def test_fitting_from_a_given_model(cli):
    days = ["walk", "walk", "read", "shop", "read"]
    options = "--start", "weather.json", "--frozen", "transitions", "--max-iterations", 2
    assert "not converged" in cli("hmm", "fit", *options, "-o", "m", stdin=" ".join(days))
    expected = baum_welch(load("weather.json"), [days], frozen="transitions", max_iterations=2)
    assert load("m") == expected.model


@pytest.mark.parametrize(
    ("text", "options", "symbols"),
    [
        ("HTTHHT", [], ("H", "T")),
        ("rain\nsun\nsun\nrain\n", [], ("rain", "sun")),
        ("caf\u00e9 tea cafe\u0301", [], ("caf\u00e9", "tea")),
        ("HTT\nTH\n", ["--format", "letters"], ("H", "T")),
        ("6 1 6\n10 1\n", ["--emission", "categorical"], (1, 6, 10)),
        ("6166161666161661666", [], (1, 6)),
        ("day,sky\n1,sun\n2,rain\n", ["--column", "sky"], ("rain", "sun")),
    ],
)
def test_fitting_learns_the_symbols(cli, text, options, symbols):
    cli("hmm", "fit", "--states", 1, "-o", "m", *options, stdin=text)
    assert load("m").emission.symbols == symbols


def test_doubtful_symbols_are_refused(cli):
    assert "--format letters" in cli.refusal("hmm", "fit", "-o", "m", stdin="HTT\nTH\n")
    Path("sky.csv").write_text("day,sky\nMonday,sun\nTuesday,rain\n")
    assert "--column" in cli.refusal("hmm", "fit", "sky.csv", "-o", "m")


def test_whole_numbers_need_an_emission(cli):
    assert "--emission" in cli.refusal("hmm", "fit", "-o", "m", stdin="3\nNA\n1\n4\n")
    cli("hmm", "fit", "--states", 1, "--emission", "gaussian", "-o", "m", stdin="3\nNA\n1\n5\n")
    assert load("m").emission.means == pytest.approx([3])


def test_symbols_that_differ_only_in_case_need_the_format(cli):
    command, text = ("hmm", "fit", "--states", 1, "-o", "m"), "sun rain\nSun sun\n"
    assert "stdin#2: the symbols 'Sun' and 'sun'" in cli.refusal(*command, stdin=text)
    cli(*command, "--format", "symbols", stdin=text)
    assert load("m").emission.symbols == ("Sun", "rain", "sun")


def test_several_series_are_not_written_so_that_they_read_back_as_one(cli):
    save(HMM(*STICKY, Gaussian([[0, 0], [5, 5]], np.ones((2, 2)))), "m")
    assert "--csv or --json" in cli.refusal("hmm", "sample", "m", "--count", 2, "-o", "out")
    assert len(cli.records("hmm", "sample", "m", "--count", 2)) == 2


@pytest.mark.parametrize("lines", ["0 1\n1 1\n", "HT\nTTH\n"])
def test_a_file_of_many_short_sequences_is_taken_at_its_word(cli, lines):
    form = "symbols" if " " in lines else "letters"
    options = "--states", 1, "--format", form, "-o", "m"
    cli("hmm", "fit", *options, stdin=lines * 9)
    assert len(load("m").emission.probabilities[0]) == 2


@pytest.mark.parametrize("emission", ["poisson", "gaussian", "full-gaussian"])
def test_a_named_emission_is_fitted_to_every_column(cli, emission):
    rows = [f"{level + step % 3},{2 * level + step % 5}" for level in (3, 40) for step in range(30)]
    table = "\n".join(["cars,bikes", *rows])
    cli("hmm", "fit", "-", "--states", 2, "--emission", emission, "-o", "m", stdin=table)
    fitted = load("m").emission
    assert type(fitted).__name__.lower() == emission.replace("-", "")
    means = fitted.rates if emission == "poisson" else fitted.means
    assert means.round().tolist() == [[4, 8], [41, 82]]
    assert cli("hmm", "decode", "m", stdin=table).split() == ["0"] * 30 + ["1"] * 30
