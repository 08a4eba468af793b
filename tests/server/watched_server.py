"""The app in a process of its own, so that all its output, its files, its connections and its memory can be searched.

python -m tests.server.watched_server ENSEMBLE ENCODER. Each line on standard input is a word, backwards, to look for.
"""

import gc
import json
import sys

ELSEWHERE = []


def forbid_other_hosts(event, arguments):
    address = arguments[1] if event in ("socket.connect", "socket.sendto") else None
    host = arguments[0] if event in ("socket.getaddrinfo", "socket.gethostbyname") else address and address[0]
    if host not in (None, "127.0.0.1"):
        ELSEWHERE.append(str(host))
        raise OSError("the server asked for another host")


def holders(backwards):
    """Every live string that holds the word, which is given backwards so that the search does not find its own."""
    gc.collect()
    needles, waiting, found = {str: backwards[::-1], bytes: backwards[::-1].encode()}, gc.get_objects(), set()
    for frame in sys._current_frames().values():
        while frame and frame.f_code is not holders.__code__:
            waiting.append(dict(frame.f_locals))
            frame = frame.f_back
    while waiting:
        holder = waiting.pop()
        if holder is needles or holder is found:
            continue
        parts = gc.get_referents(holder)
        for part in [*parts, *holder] if type(holder) is dict else parts:
            kind = type(part)
            if issubclass(kind, (str, bytes, bytearray)):
                if needles[str if issubclass(kind, str) else bytes] in part:
                    found.add(f"{type(holder).__name__}: {part[:80]!r}"[::-1])
            elif kind in (dict, tuple) and not gc.is_tracked(part):
                waiting.append(part)
    return sorted(found)


def main(ensemble, encoder):
    sys.addaudithook(forbid_other_hosts)
    from clinexplore.outcomes.ensemble_file import find_ensemble
    from clinexplore.server.model_pool import EncoderOffer, ModelPool
    from clinexplore.ui.page import running

    pool = ModelPool([find_ensemble(ensemble), find_ensemble("clinical")], [EncoderOffer(encoder, "base")])
    with running(pool) as app:
        from clinexplore.outcomes import ensemble as module

        def find_warnings(note, usual=module.find_warnings):
            if "fail on this" in note.text:
                raise RuntimeError(note.text)
            return usual(note)

        module.find_warnings = find_warnings
        print(json.dumps(app.local_url), flush=True)
        for line in sys.stdin:
            print(json.dumps({"holders": holders(line.strip()), "hosts": ELSEWHERE}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
