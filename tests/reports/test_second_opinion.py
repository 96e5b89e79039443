import asyncio
import json
from dataclasses import replace

import pytest

from support.models import Models, call, finish, refuse, say
from truecron.errors import TruecronError
from truecron.execution.opinion import LONGEST_PART, second_opinion
from truecron.runs import Evidence, Opinion, ToolCall
from truecron.settings import Settings
from truecron.verdict.chain import judge

SETTINGS = Settings(judge={"model": "local:judge"}, env={"API_KEY": "sk-very-secret-key"})
ADMISSION = "The token expired, so I could not send it."
EVIDENCE = Evidence(
    prompt="Fetch the sales figures.",
    reply="Sales were\n41 units.",
    tools=(ToolCall("fetch", False, "HTTP 503"), ToolCall("clock", True)),
)


class Judge:
    """Gives its answer, raises it, or with none never answers."""

    def __init__(self, answer=None):
        self.answer, self.prompts = answer, []

    async def ask(self, model, instructions, prompt, deadline):
        self.prompts.append(prompt)
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer or await asyncio.Future()


def says(status="failed", quote="were 41 units"):
    return json.dumps({"status": status, "reason": "no {source}", "quote": quote})


def consult(model, evidence=EVIDENCE, settings=SETTINGS, **options):
    return asyncio.run(second_opinion(model, settings, evidence, **options))


@pytest.mark.parametrize(
    "answer", [says(), says("FAILED"), f"```json\n{says()}\n```", f"Not {says('ok')} but {says()}."]
)
def test_an_opinion_with_a_true_quote_is_kept(answer):
    opinion = Opinion("failed", "no {source}", "were 41 units", "local:judge")
    assert consult(Judge(answer)) == (opinion, None)


def test_the_trace_may_be_quoted():
    assert consult(Judge(says(quote="HTTP 503")))[0].quote == "HTTP 503"


def test_two_chinese_characters_are_a_quote():
    opinion, _ = consult(Judge(says(quote="未知")), replace(EVIDENCE, reply="今日销量：未知"))
    assert opinion.quote == "未知"


def test_a_long_result_does_not_crowd_the_other_calls_out_of_the_trace():
    steps = [{"tool": "fetch", "ok": True, "text": f"page {n} {'x' * 10**5}"} for n in range(30)]
    model = Judge(says())
    consult(model, steps=steps)
    assert all(f"fetch: succeeded: page {n} " in model.prompts[0] for n in range(30))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (says(quote="I could not log in"), "not a passage"),
        (says(quote="Fetch the sales figures."), "not a passage"),
        (says(quote="a"), "too short"),
        (says(quote=None), "too short"),
        (says("quiet"), "'quiet' is not one of"),
        ("It looks bad { to me.", "no JSON object"),
        (TruecronError("401 for sk-very-secret-key"), "401 for [redacted]"),
        (ConnectionResetError(), "ConnectionResetError"),
    ],
)
def test_an_unusable_answer_gives_only_a_diagnostic(answer, cause):
    opinion, diagnostic = consult(Judge(answer))
    assert opinion is None
    assert cause in diagnostic.message


def test_a_judge_that_hangs_is_given_up():
    opinion, diagnostic = consult(Judge(), seconds=0.01)
    assert opinion is None
    assert "no answer within" in diagnostic.message


def test_no_model_is_asked_unless_one_is_configured():
    model = Judge(says())
    assert (consult(model, settings=Settings()), model.prompts) == ((None, None), [])


def test_the_judge_sees_both_ends_of_a_long_reply_and_no_secret():
    model = Judge(says())
    consult(model, replace(EVIDENCE, reply=f"Start sk-very-secret-key {'x' * 10**6} the end"))
    (prompt,) = model.prompts
    assert all(part in prompt for part in ("Fetch", "HTTP 503", "Start [redacted]", "the end"))
    assert len(prompt) < LONGEST_PART + 500


def test_an_opinion_decides_an_open_case_and_no_hard_failure():
    against, _ = consult(Judge(says()))
    assert judge(EVIDENCE).status == "ok"
    assert judge(replace(EVIDENCE, opinion=against)).status == "failed"
    in_favour, _ = consult(Judge(says("ok")))
    assert judge(replace(EVIDENCE, exit_code=1, opinion=in_favour)).status == "failed"


@pytest.mark.parametrize("silence", [{"declared": "quiet"}, {"reply": f"{ADMISSION}\n[SILENT]"}])
def test_an_opinion_cannot_turn_an_admitted_failure_into_silence(silence):
    cleared = Evidence(reply=ADMISSION, opinion=Opinion("ok", "fine", "token expired", "judge"))
    assert judge(cleared).status == "ok"
    assert judge(replace(cleared, **silence)).status == "failed"


@pytest.fixture
def models(site, hook):
    with Models() as models:
        judging = '[judge]\nmodel = "openai-mock:judge"\n'
        site.write_config(models.config("openai-mock:writer") + judging, hook)
        yield models


def test_a_real_run_takes_the_opinion_or_survives_its_absence_and_is_reported_either_way(
    site, hook, models
):
    models.script("writer", say("Sales were 41 units."))
    models.script("judge", say(says()), refuse(401))
    site.write_jobs({"name": "sales", "prompt": "Report the sales.", "alert_after": 3})
    doubted, unheard = site.json("run", "sales", code=1), site.json("run", "sales")
    assert (doubted["status"], doubted["quote"]) == ("failed", "were 41 units")
    assert (unheard["status"], unheard["verified"]) == ("ok", False)
    assert any("No second opinion" in entry["message"] for entry in unheard["diagnostics"])
    reported = [r.json["run"]["id"] for r in hook.requests if "Sales were 41" in r.json["text"]]
    assert reported == [doubted["id"], unheard["id"]]


def test_the_judge_sees_what_the_tools_were_asked_and_what_they_gave(site, hook, models):
    fetch = call("code-exec", command="echo sales=$((3 + 4))")
    models.script("writer", fetch, say("Sales were 41 units."))
    models.script("judge", say(says(quote="sales=7")))
    run = site.run({"prompt": "Report the sales."})
    assert (run.status, run.verdict.quote) == ("failed", "sales=7")
    assert "echo sales=$((3 + 4))" in models.asked("judge")[0].prompt
    assert "since a second opinion doubts it" in hook.expect("Action needed")["text"]


@pytest.mark.parametrize(
    ("retry", "status"), [(say("[SILENT]"), "degraded"), (refuse(400), "failed")]
)
def test_a_doubted_reply_is_delivered_whatever_becomes_of_the_retry(
    site, hook, models, retry, status
):
    models.script("writer", say("Sales were 41 units, most of them in Busan."), retry)
    models.script("judge", say(says()), refuse(401))
    assert site.run({"prompt": "Report the sales.", "retry_on_failure": True}).status == status
    (told,) = (request.json["text"] for request in hook.requests)
    assert "most of them in Busan" in told
    assert "no {source}: “[SILENT]”" not in told


def test_a_failure_that_the_judge_clears_is_told_even_by_a_job_that_tells_only_problems(
    site, hook, models
):
    models.script("writer", say(ADMISSION))
    models.script("judge", say(says("ok", quote="token expired")))
    assert site.run({"prompt": "Send it.", "notify": "problems"}).status == "ok"
    assert "needs a look" in hook.expect(ADMISSION)["text"]


def test_a_problem_that_the_judge_makes_worse_is_not_held_back_with_the_alerts(site, hook, models):
    models.script("writer", finish("partial", "Sales were 41 units, in one shop of five."))
    models.script("judge", say(says()))
    run = site.run({"prompt": "Report the sales.", "notify": "problems", "alert_after": 3})
    assert run.status == "failed"
    hook.expect("in one shop of five")


def test_a_judge_that_agrees_with_the_agent_leaves_the_advice_as_it_was(site, hook, models):
    models.script("writer", say("I need your approval before I can continue. Shall I go on?"))
    models.script("judge", say(says(quote="your approval")))
    site.run({"prompt": "Report the sales."})
    assert "what it says it lacked" in hook.expect("Action needed")["text"]
