"""A task for the Inspect framework: `inspect eval iggp/rules -T prompts=prompts.jsonl --model MODEL`.

Inspect finds this module by the package's entry point. Nothing else imports it.
"""

# mypy: allow-untyped-decorators

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate

from iggp.ilp.prompting.grading import grade


@scorer(metrics={name: [mean(), stderr(cluster="game")] for name in ("verified", "reward")})
def graded() -> Scorer:
    """Return a scorer that gives `iggp.grade`'s verdict and reward. A game's tasks count as one cluster."""

    async def score(state: TaskState, target: Target) -> Score:
        result = grade(state.output.completion, {"metadata": state.metadata})
        values = {"verified": float(result.verified), "reward": result.reward}
        return Score(value=values, answer=result.program, explanation=result.feedback)

    return score


@task
def rules(prompts: str) -> Task:
    """Return the task of answering each entry in the file `prompts`, which `iggp prompts` wrote."""
    samples = json_dataset(
        prompts, lambda entry: Sample(input=entry["question"], id=entry["id"], metadata=entry["metadata"])
    )
    return Task(dataset=samples, solver=generate(), scorer=graded())
