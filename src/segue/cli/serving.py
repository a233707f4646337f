"""`segue serve`."""

import logging
import re
import signal
from contextlib import ExitStack, suppress
from ipaddress import ip_network
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from segue.cli import options
from segue.errors import InputError

if TYPE_CHECKING:
    from segue.assistant import Assistant, Options
    from segue.cli.sources import Sources

USUAL_PORTS = {"http": 80, "https": 443}


def _host(text: str) -> str:
    """Returns the name as a Host header spells it, and refuses one that could never match."""
    with suppress(UnicodeError):
        if re.fullmatch(r"[\w.:\[\]-]+", name := text.encode("idna").decode()):
            return name
    raise ValueError("give one name, such as docs.example.com, with no scheme or wildcard.")


def _origin(text: str) -> str:
    """Returns the site as an Origin header spells it: lower case, no path, no default port."""
    if text == "*":
        return text
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme and url.hostname:
            name = f"[{url.hostname}]" if ":" in url.hostname else _host(url.hostname)
            port = "" if url.port in (None, USUAL_PORTS.get(url.scheme)) else f":{url.port}"
            return f"{url.scheme}://{name}{port}"
    raise ValueError("give one site with its scheme, such as https://example.com.")


def _network(text: str) -> str:
    with suppress(ValueError):
        return str(ip_network(text, strict=False))
    raise ValueError("give an IP address or a network, such as 10.0.0.0/8.")


@click.command()
@options.sources
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8000,
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--allow-anonymous",
    is_flag=True,
    help="Serve other machines even though SEGUE_API_KEY is not set.",
)
@click.option(
    "--allow-host",
    type=_host,
    metavar="NAME",
    multiple=True,
    help="A name that the server is reached by, such as a proxy's. May be repeated.",
)
@click.option(
    "--allow-origin",
    type=_origin,
    metavar="URL",
    multiple=True,
    help="A site whose pages may call the API, such as https://example.com. May be repeated.",
)
@click.option(
    "--trust-proxy",
    type=_network,
    metavar="ADDRESS",
    multiple=True,
    help="A proxy or network, besides loopback, whose X-Forwarded-For counts. May be repeated.",
)
@click.option(
    "--rate-limit",
    type=click.IntRange(0),
    metavar="N",
    help="Requests a minute from each client; 0 is any number. 60 for anonymous visitors.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 1024),
    metavar="N",
    default=4,
    show_default=True,
    help="How many requests are worked on at once.",
)
@click.option(
    "--queue",
    type=click.IntRange(0),
    metavar="N",
    default=128,
    show_default=True,
    help="How many more may wait. The rest get status 429.",
)
@click.option(
    "--log",
    metavar="FILE|URL",
    help="Keep questions, replies and votes, for `segue report`: in a file, or in PostgreSQL.",
)
@click.option(
    "--log-days",
    type=click.IntRange(1, 36_500),
    metavar="N",
    default=90,
    show_default=True,
    help="How long the log keeps a turn.",
)
@options.answering
def serve(
    sources: "Sources",
    host: str,
    port: int,
    allow_anonymous: bool,
    allow_host: tuple[str, ...],
    allow_origin: tuple[str, ...],
    trust_proxy: tuple[str, ...],
    rate_limit: int | None,
    threads: int,
    queue: int,
    log: str | None,
    log_days: int,
    settings: "Options",
) -> None:
    """Serve files, folders, websites or an index as a chat page and an OpenAI-compatible API.

    Replies follow changes to the files or the index. If SEGUE_API_KEY is set, clients must send
    it as their API key. segue.toml can give further audiences their own keys and filters.
    """
    from segue.operating.log import Log
    from segue.operating.log_stores import log_store_at
    from segue.server.app import create_app
    from segue.server.audiences import KEY_VARIABLE, Audience, audiences_of
    from segue.server.guards import Access, is_loopback
    from segue.server.listening import bind, server_for, url_of
    from segue.server.workers import Workers

    logging.getLogger("segue.server").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # either is a clean end
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(bind(host, port))  # fails before the files are embedded
        is_local = is_loopback(listener.getsockname()[0])
        config = options.current_config()
        audiences = audiences_of(config.audiences, rate_limit, allow_anonymous=allow_anonymous)
        if not (is_local or audiences):
            raise InputError(
                f"Other machines could read your documents on {host}: "
                f"set {KEY_VARIABLE}, or pass --allow-anonymous."
            )
        hosts = (host, *allow_host) if is_local or allow_host else None
        access = Access(audiences or (Audience(rate_limit=rate_limit or 0),), hosts, allow_origin)
        if kept := Log(log_store_at(log), log_days) if log else None:
            stack.enter_context(kept.writing())
        assistant = following(sources, settings, stack)
        app = create_app(assistant, access, Workers(threads, queue), config, kept)
        server = server_for(app, trust_proxy)
        listener.listen()
        url = url_of(listener)
        click.echo(f"Chat at {url}, or point an OpenAI client at {url}/v1. Ctrl-C stops.")
        server.run([listener])


def following(sources: "Sources", settings: "Options", stack: ExitStack) -> "Assistant":
    """An assistant follows its index by itself. That of plain files is kept current here."""
    from segue.server.watching import Watcher

    if sources.index:
        return sources.assistant(settings)
    watcher = Watcher(sources.paths, sources.options)
    assistant = sources.assistant(settings)
    stack.enter_context(watcher.calling(sources.files.update))
    return assistant
