"""Jobs. A name may hold `/`, so it takes the rest of the path."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from starlette.responses import Response

from truecron.operations import editing, listing, portrait, running
from truecron.operations.context import Context
from truecron.web import links
from truecron.web.api import answers, shapes
from truecron.web.api.answers import Limit, Offset, answer
from truecron.web.contexts import Opened

router = APIRouter(prefix="/jobs", tags=["jobs"])

Fields = Annotated[
    dict[str, Any],
    Body(
        description="Fields as in jobs.json; `truecron schema` describes them.",
        examples=[{"name": "hello", "schedule": "@hourly", "command": "echo hello"}],
    ),
]


@router.get("", response_model=list[shapes.Job])
def list_jobs(context: Opened, limit: Limit = 1000, offset: Offset = 0) -> Response:
    """The valid jobs, in the file's order."""
    jobs, end = list(context.jobs.jobs.values()), offset + limit
    found = [state.to_json() for state in listing.job_states(context, jobs[offset:end])]
    following = {"limit": limit, "offset": end} if end < len(jobs) else None
    return answers.listing(context, found, "/api/jobs", following)


@router.post("", response_model=shapes.SavedJob, status_code=201)
def add_job(context: Opened, fields: Fields) -> Response:
    return answer(context, editing.add_job(context, fields).to_json(), 201)


@router.post("/{name:path}/run", response_model=shapes.Run, status_code=202)
def run_job(request: Request, context: Opened, name: str) -> Response:
    """Start a run, and answer without waiting for its end. `Location` is where to follow it."""
    run = request.state.launcher.launch(context, name)
    response = answer(context, run.to_json(context.settings.zone), 202)
    response.headers["Location"] = f"/api{links.run(run.id)}"
    return response


@router.post("/{name:path}/dry-run", response_model=dict[str, Any])
def rehearse_job(context: Opened, name: str) -> Response:
    """What a run would do. Nothing is called, sent or recorded."""
    return answer(context, running.rehearse(context, name))


@router.post("/{name:path}/pause", response_model=shapes.Job)
def pause_job(context: Opened, name: str) -> Response:
    listing.pause(context, name)
    return answer(context, _state(context, name))


@router.post("/{name:path}/resume", response_model=shapes.Job)
def resume_job(context: Opened, name: str) -> Response:
    listing.resume(context, name)
    return answer(context, _state(context, name))


@router.get("/{name:path}", response_model=shapes.JobDetail)
def show_job(context: Opened, name: str) -> Response:
    definition = portrait.definition_of(context, context.jobs.find(name))
    return answer(context, {**_state(context, name), "definition": definition})


@router.patch("/{name:path}", response_model=shapes.SavedJob)
def edit_job(context: Opened, name: str, fields: Fields) -> Response:
    """Set these fields. Null removes one."""
    return answer(context, editing.edit_job(context, name, fields).to_json())


@router.delete("/{name:path}", response_model=shapes.Removal)
def remove_job(context: Opened, name: str) -> Response:
    """Its history stays."""
    return answer(context, {"warnings": editing.remove_job(context, name).warnings})


def _state(context: Context, name: str) -> dict[str, Any]:
    return listing.job_states(context, [context.jobs.find(name)])[0].to_json()
