"""The PyMC model of how many seeds of each kind the cells have, and its sampling by NUTS.

Every size is data, so the graph is compiled once in a process, and PyTensor's cache on disk serves later ones.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
from nutpie.compiled_pyfunc import from_pyfunc

from analysis.bayes.design import TERMS
from analysis.bayes.settings import Sampling

TERM_ROWS = tuple(f"term{number}" for number in range(len(TERMS)))
INDICES = (*TERM_ROWS, "spread_of", "cell_of", "seen")
NUMBERS = ("effect_sd", "spread_scale", "most_borrowed", "unseen", "all_unseen", "counts", "seeds")
STATISTICS = ("diverging", "energy", "depth", "n_steps", "step_size")
SIZED_BY = ("cell_of", "seeds", "spread_scale")  # the data that are as long as each array of Draws
INDEX = np.uint32  # which needs no test for counting from the end
TWO_CORES_FROM = 600  # entries; with fewer, or on more cores, chains mostly wait for the interpreter


class Draws(NamedTuple):
    """Each array starts with chain × draw."""

    concentration: np.ndarray  # × entry: the prior's worth, in seeds, for that kind in that cell
    borrowed: np.ndarray  # × cell
    spread: np.ndarray  # × (part and factor)
    statistics: dict[str, np.ndarray]


def build() -> pm.Model:
    """The model, to be given `Design.arrays` as its data."""
    with pm.Model(check_bounds=False) as model:
        data = {name: pm.Data(name, np.zeros(1, INDEX)) for name in INDICES}
        data |= {name: pm.Data(name, np.ones(1)) for name in NUMBERS}
        cell_of, seen = data["cell_of"], data["seen"]

        effect = pm.Normal("effect", shape=data["effect_sd"].shape)
        spread = pm.HalfNormal("spread", data["spread_scale"])
        trust = pm.Uniform("trust", 0, 1, shape=data["seeds"].shape)

        # The pooled guess at a cell's shares of the kinds is a softmax of the effects.
        scaled = effect * data["effect_sd"] * pt.concatenate([[1.0], spread])[data["spread_of"]]
        odds = pt.exp(pt.add(*(scaled[data[term]] for term in TERM_ROWS)))
        totals = pt.inc_subtensor(pt.zeros_like(trust)[cell_of], odds)
        borrowed = pm.Deterministic("borrowed", trust * data["most_borrowed"])
        concentration = pm.Deterministic(
            "concentration", (borrowed / totals)[cell_of] * odds + data["unseen"]
        )

        # Each cell's counts are Dirichlet-multinomial. A kind that it lacks, as most are, adds nothing to this.
        total = borrowed + data["all_unseen"]
        of_kinds = pt.gammaln(concentration[seen] + data["counts"]) - pt.gammaln(concentration[seen])
        pm.Potential("kinds", of_kinds.sum() - (pt.gammaln(total + data["seeds"]) - pt.gammaln(total)).sum())
    return model


@cache
def compiled() -> tuple[list[str], Callable]:
    """A function from the three free variables and the data so named to the log density, gradients and `Draws`.

    It holds no state and lets go of the interpreter, so that chains can run side by side.
    """
    model = build()
    density = model.logp()
    gradients = pt.grad(density, model.value_vars)
    derived = model.replace_rvs_by_values([model[name] for name in Draws._fields[:-1]])
    mode = pytensor.compile.get_mode("NUMBA").excluding("ShapeOpt")  # whose assertions are slow to compile
    function = pm.compile(model.value_vars, [density, *gradients, *derived], mode=mode)
    function.vm.jit_fn.targetoptions["nogil"] = True
    function(*np.zeros((3, 1)))  # Numba compiles on the first call
    return [data.name for data in function.get_shared()], function.vm.jit_fn


def evaluator(arrays: dict[str, np.ndarray]) -> Callable[[np.ndarray], list[np.ndarray]]:
    """`compiled` for these data, as a function of the free variables end to end."""
    names, function = compiled()
    effects, spreads = np.cumsum([len(arrays[name]) for name in ("effect_sd", "spread_scale")])
    given = arrays | dict(zip(TERM_ROWS, arrays["terms"].reshape(len(TERMS), -1), strict=True))
    data = [given[name].astype(INDEX if name in INDICES else float) for name in names]
    return lambda point: function(point[:effects], point[effects:spreads], point[spreads:], *data)


def sample(arrays: dict[str, np.ndarray], sampling: Sampling, on_draw: Callable[[], None]) -> Draws:
    """The same draws for the same data, on any number of cores. `on_draw` is called after each, in tuning too."""
    evaluate = evaluator(arrays)
    size = sum(len(arrays[name]) for name in ("effect_sd", "spread_scale", "seeds"))

    def density(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, *gradients = evaluate(point)[:4]
        return float(value), np.concatenate(gradients)

    def record(point: np.ndarray) -> dict[str, np.ndarray]:
        on_draw()
        return {"point": point}

    # nutpie.compile_pymc_model would compile again for every fit, which takes longer than the sampling.
    target = from_pyfunc(
        size,
        lambda: density,
        lambda *_: record,
        [np.dtype(float)],
        [(size,)],
        ["point"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, size),
    )
    trace = _run(target, sampling, cores=2 if len(arrays["cell_of"]) >= TWO_CORES_FROM else 1)
    points = trace.posterior["point"].to_numpy()
    derived = [np.empty((*points.shape[:2], len(arrays[name])), np.float32) for name in SIZED_BY]
    for draw in np.ndindex(points.shape[:2]):
        for array, value in zip(derived, evaluate(points[draw])[4:], strict=True):
            array[draw] = value
    concentration, borrowed, spread = derived
    return Draws(
        concentration, borrowed, spread, {name: trace.sample_stats[name].to_numpy() for name in STATISTICS}
    )


def _run(target: Any, sampling: Sampling, cores: int) -> Any:
    """A blocking call would answer Ctrl-C with half a posterior."""
    running = nutpie.sample(
        target, **vars(sampling), cores=cores, seed=1, save_warmup=False, progress_bar=False, blocking=False
    )
    try:
        return running.wait()
    except KeyboardInterrupt:
        running.cancel()
        raise
