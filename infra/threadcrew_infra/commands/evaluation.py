import json
from dataclasses import asdict
from typing import Annotated

import typer

from threadcrew.domain.settings import DEFAULT_MODEL, ModelKey
from threadcrew_infra.commands.options import CONFIG, ConfigFile, configuration_in, require_extra
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import counted, working

app = typer.Typer()


@app.command("eval")
def eval_command(
    config: ConfigFile = CONFIG,
    model: Annotated[str, typer.Option(metavar="NAME", help="A name under `models`.")] = DEFAULT_MODEL,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores and every outcome as JSON.")] = False,
) -> None:
    """Score a model as the planner and the concierge, on model-labelled requests. This calls the model.

    The planner gets 70 requests and the concierge 32. Half are Chinese, and some are vague or refer to the
    conversation. The score counts usable decisions, and those with the right kind, crew, order, choice and bot.
    """
    settings = configuration_in(config)
    known = list(settings.chat_models)
    name = known[0] if model.lower() == DEFAULT_MODEL and len(known) == 1 else model.lower()
    if name not in known:
        raise Problem(f"{config}: models.{model}: there is no such model. Add it, or name another with --model.")
    require_extra("pydantic_ai")
    from threadcrew.agents.models.client import Models
    from threadcrew_infra.evaluation import concierge_scores, scores

    target = Models(), name, settings.models[name].settings, ModelKey(settings.models[name].api_key)
    with working("Planning", len(scores.CASES)) as count:
        plans = list(counted(scores.evaluate(*target), count))
    with working("Choosing", len(concierge_scores.CASES)) as count:
        choices = list(counted(concierge_scores.evaluate(*target), count))
    of_plans, of_choices = scores.scores(plans), concierge_scores.scores(choices)
    if as_json:
        concierge = {"scores": of_choices, "outcomes": list(map(asdict, choices))}
        print(json.dumps({"scores": of_plans, "outcomes": list(map(asdict, plans)), "concierge": concierge}))
        return
    for title, table in ("Planner", of_plans), ("Concierge", of_choices):
        print(title)
        for language, marks in table.items():
            counts = (f"{mark} {right:>2}/{total}" for mark, (right, total) in marks.items())
            print(f"  {language:<6}", *counts, sep="   ")
