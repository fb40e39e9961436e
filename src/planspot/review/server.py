"""The HTTP server of the review tool: startup, access control and routes."""

import base64
import hashlib
import ipaddress
import json
import logging
import secrets
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote, urlsplit

import uvicorn
from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import NonNegativeInt
from starlette.types import ASGIApp, Receive, Scope, Send

from planspot import storage, writers
from planspot.core import PlanspotError
from planspot.corrections import ConflictError, find_connected_strokes
from planspot.readers import MAX_FILE_BYTES
from planspot.review.copies import find_identical
from planspot.review.issues import serialize_issues
from planspot.review.quantities import serialize_diagnostics, serialize_quantities
from planspot.review.requests import AnyRequest, SearchRequest, validate_rows
from planspot.review.session import Session, Snapshot, UnselectedSymbolsError
from planspot.review.workspace import Workspace
from planspot.viewer import STATIC as VIEWER_STATIC

logger = logging.getLogger(__name__)

DEFAULT_PORT = 8765
MIN_TOKEN_LENGTH = 12
# An edit releases the GIL in every NumPy call. While quantities are computed, it then waits this long to get it back.
THREAD_SWITCH_SECONDS = 0.0002
STATIC = Path(__file__).with_name("static")
IMPORT_MAP = json.dumps({"imports": {"planspot/": "/shared/", "review/": "/static/"}})
IMPORT_MAP_HASH = base64.b64encode(hashlib.sha256(IMPORT_MAP.encode()).digest()).decode()
CONTENT_SECURITY_POLICY = (
    f"default-src 'self'; script-src 'self' 'sha256-{IMPORT_MAP_HASH}'; img-src data:; frame-ancestors 'none'"
)


def serve_workspace(
    workspace: Workspace, host: str, port: int | None, token: str | None, on_ready: Callable[[str], object]
) -> None:
    """Serve the review tool until the process is interrupted.

    Args:
        workspace: The drawings to serve.
        host: The address to listen on.
        port: The port. None selects DEFAULT_PORT, or a free port if that is in use.
        token: A secret that clients must present. Required unless `host` is a loopback address.
        on_ready: Called with the URL once the socket is listening.

    Raises:
        PlanspotError: A required `token` is missing or too short, or the address cannot be bound.
    """
    if not _is_loopback(host) and len(token or "") < MIN_TOKEN_LENGTH:
        raise PlanspotError(f"to listen on {host}, set `token` to a secret of at least {MIN_TOKEN_LENGTH} characters")
    app = create_app(workspace, token)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    with _create_listener(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        on_ready(f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={quote(token, safe='')}" if token else ""))
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _create_listener(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            logger.info("Port %d is unavailable (%s); selecting a free port", DEFAULT_PORT, error.strerror)
            return _create_listener(host, 0)
        raise PlanspotError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # With Nagle's algorithm, each short response would wait 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _is_loopback(host: str) -> bool:
    """Return whether `host` is "localhost" or a loopback IP address."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class AccessControlMiddleware:
    """Require requests to be same-origin, and either to address a loopback host or to present `token`."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token and quote(token, safe="")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = self._intercept_request(Request(scope)) if scope["type"] == "http" else None
        await (response or self.app)(scope, receive, send)

    def _intercept_request(self, request: Request) -> Response | None:
        """Return a rejection or redirect, or None to pass `request` to the application."""
        host = request.headers.get("host", "")
        try:
            url = urlsplit(f"//{host}")
            cookie_name = f"planspot-{url.port}"
        except ValueError:
            return PlainTextResponse("The Host header is invalid.", 400)
        # In a DNS rebinding attack, the Host header contains the attacker's domain.
        if not self.token and not _is_loopback(url.hostname or ""):
            return PlainTextResponse("The Host header must be localhost or a loopback address.", 403)
        is_cross_origin = request.headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}")
        is_embedded = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_cross_origin or (is_embedded and request.url.path.startswith("/api/")):
            return PlainTextResponse("Cross-origin requests are not allowed.", 403)
        if not self.token or secrets.compare_digest(request.cookies.get(cookie_name, "").encode(), self.token.encode()):
            return None
        if not secrets.compare_digest(quote(request.query_params.get("token", ""), safe=""), self.token):
            return PlainTextResponse("Open the URL that planspot review printed, including its token.", 401)
        redirect = RedirectResponse("/", 303)
        redirect.set_cookie(cookie_name, self.token, httponly=True, samesite="lax")
        return redirect


class _NoCacheStaticFiles(StaticFiles):
    """Static files that browsers must revalidate, so that an upgrade cannot mix old and new modules."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_app(workspace: Workspace, token: str | None = None) -> FastAPI:
    """Return the ASGI application for `workspace`. Without a `token`, it accepts only loopback host names."""
    app = FastAPI(
        openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    )
    app.add_middleware(AccessControlMiddleware, token=token)
    app.add_exception_handler(PlanspotError, _handle_error)
    app.add_exception_handler(OSError, _handle_error)
    app.add_exception_handler(RequestValidationError, _handle_error)
    app.add_exception_handler(Exception, _handle_bug)
    app.mount("/shared", _NoCacheStaticFiles(directory=VIEWER_STATIC))
    app.mount("/static", _NoCacheStaticFiles(directory=STATIC))
    app.include_router(_create_workspace_router(workspace))
    app.include_router(_create_drawing_router(workspace))
    return app


def _handle_error(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        cause = error.errors()[0]
        return _send_json({"detail": f"invalid {cause['loc'][-1]}: {cause['msg']}"}, 422)
    status = 409 if isinstance(error, ConflictError) else 422 if isinstance(error, PlanspotError) else 500
    return _send_json({"detail": str(error)}, status)


def _handle_bug(_: Request, error: Exception) -> Response:
    return _send_json({"detail": f"planspot failed, which is a bug: {error!r}"}, 500)


def _send_json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content), status, {"Cache-Control": "no-store"}, JSONResponse.media_type)


def _render_page(name: str) -> Response:
    """Return the page whose body is `name`.html and whose entry module is `name`.js."""
    layout, body = ((STATIC / f"{part}.html").read_text("utf-8") for part in ("layout", name))
    page = Template(layout).substitute(modules=IMPORT_MAP, name=name, body=body)
    return HTMLResponse(page, headers={"Content-Security-Policy": CONTENT_SECURITY_POLICY})


def _check_drawing(workspace: Workspace, drawing: str) -> None:
    if drawing not in workspace.items:
        workspace.rescan_directory()
    if drawing not in workspace.items:
        raise HTTPException(404, f"{drawing} is not among the drawings under review")


def _create_workspace_router(workspace: Workspace) -> APIRouter:
    router = APIRouter()

    def check_uploads() -> None:
        if not workspace.accepts_uploads:
            raise HTTPException(403, "files are added and removed only when planspot review is started without a path")

    @router.get("/")
    def get_page(drawing: str = "") -> Response:
        return _render_page("main" if drawing or workspace.path.is_file() else "workspace")

    @router.get("/api/drawings")
    def list_drawings(start: NonNegativeInt = 0) -> Response:
        listing = {"drawings": workspace.list_drawings(start), "total": len(workspace.items)}
        modes = {"acceptsUploads": workspace.accepts_uploads, "isDataset": workspace.is_dataset}
        return _send_json(listing | modes | {"path": str(workspace.path)})

    @router.get("/api/summary")
    def get_summary(drawing: str) -> Response:
        _check_drawing(workspace, drawing)
        return _send_json(workspace.summarize_drawing(drawing))

    @router.get("/api/project")
    def get_project() -> Response:
        return _send_json(workspace.summarize_project())

    @router.get("/api/workbook")
    def export_workbook() -> Response:
        return _send_file(writers.render_workbook(workspace.build_project().schedule), "takeoff.xlsx", "xlsx")

    @router.post("/api/remove")
    def remove_drawing(drawing: str) -> Response:
        check_uploads()
        _check_drawing(workspace, drawing)
        workspace.remove_upload(drawing)
        return _send_json({})

    @router.post("/api/upload")
    async def upload_drawing(name: str, request: Request) -> Response:
        check_uploads()
        workspace.path.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=workspace.path) as directory:
            upload_path = Path(directory) / "upload"
            with upload_path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
                    if max(file.tell(), int(request.headers.get("content-length", 0))) > MAX_FILE_BYTES:
                        raise PlanspotError(f"{name}: exceeds the limit of {MAX_FILE_BYTES / 1024**3:g} GiB")
            return _send_json({"name": workspace.store_upload(upload_path, name)})

    return router


def _create_drawing_router(workspace: Workspace) -> APIRouter:
    router = APIRouter(prefix="/api")

    @contextmanager
    def lock_session(drawing: str) -> Iterator[Session]:
        _check_drawing(workspace, drawing)
        with workspace.items[drawing].lock:
            yield workspace.open_session(drawing)

    def get_snapshot(drawing: str) -> Snapshot:
        with lock_session(drawing) as session:
            return session.get_snapshot()

    @router.get("/open")
    def open_drawing(drawing: str = "") -> Response:
        names = list(workspace.items)
        name = drawing or next(iter(names), "")
        with lock_session(name) as session:
            later_names = names[names.index(name) + 1 :]
            navigation = {
                "name": name,
                "canPropagateRules": len(names) > 1 and not workspace.is_dataset,
                "next": next(iter(later_names), None),
                "hasList": not workspace.path.is_file(),
                "formats": writers.select_formats(["all"]),
                "diagnostics": serialize_diagnostics(
                    [*session.base.drawing.diagnostics, *workspace.report_unused_rules()]
                ),
            }
            return _send_json(session.serialize_document() | navigation)

    @router.get("/version")
    def get_version(drawing: str) -> Response:
        with lock_session(drawing) as session:
            return _send_json({"version": session.version})

    @router.get("/state")
    def get_state(drawing: str) -> Response:
        with lock_session(drawing) as session:
            return _send_json(session.serialize_state())

    @router.get("/flags")
    def get_flags(drawing: str) -> Response:
        snapshot = get_snapshot(drawing)
        return _send_json({"version": snapshot.version} | serialize_issues(snapshot.label_issues))

    @router.get("/quantities")
    def get_quantities(drawing: str) -> Response:
        snapshot = get_snapshot(drawing)
        quantities = serialize_quantities(snapshot.takeoff)
        return _send_json({"version": snapshot.version} | quantities | serialize_issues(snapshot.building_issues))

    @router.post("/edit")
    def post_edit(drawing: str, request: AnyRequest) -> Response:
        with lock_session(drawing) as session:
            try:
                edit, rows = session.execute_request(request)
            except UnselectedSymbolsError as error:
                return _send_json({"unselectedRows": error.rows.tolist()})
            response = session.serialize_state(rows)
            if edit.layer and edit.layer.batch:
                response["propagation"] = workspace.propagate_rule(edit, drawing, request.action == "undo")
            return _send_json(response)

    @router.post("/identical")
    def find_copies(drawing: str, request: SearchRequest) -> Response:
        with lock_session(drawing) as session:
            session.check_version(request.version)
            alike, different = find_identical(session.corrector, validate_rows(request.rows, session.corrector))
        return _send_json({"alike": [rows.tolist() for rows in alike], "different": [r.tolist() for r in different]})

    @router.post("/connected")
    def find_connected(drawing: str, request: SearchRequest) -> Response:
        with lock_session(drawing) as session:
            session.check_version(request.version)
            row = validate_rows(request.rows, session.corrector)[0]
            return _send_json(find_connected_strokes(session.base.drawing, row).tolist())

    @router.get("/export")
    def export_result(drawing: str, suffix: str) -> Response:
        if suffix not in writers.FORMATS:
            raise HTTPException(404, f"the formats are {', '.join(writers.FORMATS)}")
        content = writers.render_output(get_snapshot(drawing).takeoff, suffix)
        return _send_file(content, storage.make_result_path(Path(), Path(drawing).stem, suffix).name, suffix)

    return router


def _send_file(content: str | bytes, name: str, suffix: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}", "Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type=writers.FORMATS[suffix].media_type)
