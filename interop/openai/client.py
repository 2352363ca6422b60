"""Talks to a Warrant server with OpenAI's own client, which checks each reply against its types.

Usage: client.py URL ASKER_TOKEN MONITOR_TOKEN
"""
import sys
import urllib.request

import openai
from prometheus_client.parser import text_string_to_metric_families

url, token, monitor = sys.argv[1:]
client = openai.OpenAI(base_url=url + "/v1", api_key=token, _strict_response_validation=True)
chat = client.chat.completions
question = [{"role": "user", "content": "My VPN keeps dropping"}]
ANSWER = "Quit the VPN client completely, then start it again."


def refused(error, call):
    try:
        call()
    except error as e:
        return e
    raise AssertionError(f"no {error.__name__}")


assert [model.id for model in client.models.list()] == ["helpdesk", "plain"]
assert client.models.retrieve("helpdesk").owned_by == "warrant"

# The stand-in's first draft fails the checks, and its second passes.
whole = chat.create(model="helpdesk", messages=question, temperature=0.7, max_tokens=100)
text = whole.choices[0].message.content
assert text.startswith(ANSWER) and "[Connect to the VPN](" in text and "vpn-fix" not in text, text
assert whole.choices[0].finish_reason == "stop" and whole.usage.total_tokens == 2 * (812 + 64), whole

*chunks, last = chat.create(model="helpdesk", messages=question, stream=True, stream_options={"include_usage": True})
assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks).startswith(ANSWER), chunks
assert chunks[0].choices[0].delta.role == "assistant" and chunks[-1].choices[0].finish_reason == "stop", chunks
assert last.choices == [] and last.usage == whole.usage and "vpn-fix" not in str(chunks), last

parts = [{"role": "user", "content": [{"type": "text", "text": "And if the VPN drops again?"}]}]
with chat.stream(model="helpdesk", messages=[{"role": "developer", "content": "Be kind"}, *question, whole.choices[0].message, *parts]) as stream:
    assert stream.get_final_completion().choices[0].message.content.startswith(ANSWER)

once = {"Idempotency-Key": "one"}
assert len({chat.create(model="helpdesk", messages=question, extra_headers=once).id for _ in range(2)}) == 1

assert "gpt" in refused(openai.NotFoundError, lambda: chat.create(model="gpt", messages=question)).body["message"]
refused(openai.BadRequestError, lambda: chat.create(model="helpdesk", messages=[]))
refused(openai.AuthenticationError, lambda: client.with_options(api_key="wrong").models.list())
silence = [{"role": "user", "content": "Say nothing"}]
assert refused(openai.InternalServerError, lambda: chat.create(model="plain", messages=silence)).status_code == 502
assert "empty" in refused(openai.APIError, lambda: list(chat.create(model="plain", messages=silence, stream=True))).message

scraped = urllib.request.urlopen(urllib.request.Request(url + "/metrics", headers={"Authorization": "Bearer " + monitor})).read().decode()
families = {family.name: family for family in text_string_to_metric_families(scraped)}
assert all(family.type != "unknown" for family in families.values()), scraped
asked = {s.labels["status"]: s.value for s in families["warrant_http_requests"].samples if "completions" in s.labels["route"]}
assert asked["502"] == 1, "the client tried a failed run again"
assert sum(s.value for s in families["warrant_checks_failed"].samples) >= 4, scraped
print("openai", openai.__version__)
