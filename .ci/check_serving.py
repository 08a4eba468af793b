"""Start the app with a command, read its page, ask it for a prediction, and stop it.

python check_serving.py WORDS_ON_THE_PAGE COMMAND...

If the command ends in `--ensemble NAME`, the words are the name of that ensemble's task.
"""

import json
import re
import subprocess
import sys
import time
from urllib.request import Request, urlopen

import psutil

words, *command = sys.argv[1:]
start = time.monotonic()
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
    try:
        assert server.stderr
        for line in server.stderr:
            if found := re.search(r"running at (\S+)", line):
                break
            print(line, end="", file=sys.stderr)
        else:
            sys.exit("The server did not start.")
        url = found[1]
        assert urlopen(f"{url}health").read() == b"ok"
        assert words in urlopen(url).read().decode()
        served = time.monotonic() - start
        route, body = f"{url}gradio_api/call/predict", json.dumps({"data": ["HPI: 79M in septic shock."]}).encode()
        event = json.load(urlopen(Request(route, body, {"Content-Type": "application/json"})))["event_id"]
        (result,) = json.loads(urlopen(f"{route}/{event}").read().decode().rpartition("data: ")[2])
        name, task = (command[-1], words) if "--ensemble" in command else ("open", "mortality")
        risk = result["tasks"][task]["probabilities"][1]
        assert result["ensemble"] == name and 0 < risk < 1
        ports = [own.laddr.port for own in psutil.Process(server.pid).net_connections() if own.status == "LISTEN"]
        assert len(ports) == 1, f"it listens on {ports}"
        print(f"It serves: the page after {served:.1f} s, {task} {risk:.3f} after {time.monotonic() - start:.1f} s.")
    finally:
        server.terminate()
