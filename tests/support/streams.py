"""The streams of OpenAI Responses, Anthropic and Gemini for `openai_server(handler=...)`, with their rules for history.

Every reply carries reasoning state, which must come back where the vendor needs it and nowhere else.
"""

import base64
import hashlib
import json
import re

from support.providers import camel
from support.scripted import Handler, words

from deftool.core import Call


def sign(*what):
    return base64.urlsafe_b64encode(hashlib.sha256(json.dumps(what, sort_keys=True).encode()).digest()).decode()


def arguments_text(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


class Responses(Handler):
    def check(self, body):
        assert body["store"] is False
        waiting, before = [], {}
        for item in body["input"]:
            if item.get("type") == "reasoning":
                assert item["encrypted_content"] == sign(body["model"], item["id"]), "another model's reasoning"
                assert item["summary"] == []
            elif item.get("type") == "function_call_output":
                assert item["call_id"] == waiting.pop(0)
            elif item.get("type") == "function_call":
                assert re.fullmatch(r"[\w-]+", item["name"]), "bad name"
                waiting.append(item["call_id"])
            else:
                assert not waiting, "a call needs its result"
            if item.get("id", "").startswith(("fc_", "msg_")):
                assert "id" in before, "an item needs its reasoning"
            before = item
        assert not waiting, "a call needs its result"

    def stream(self, parts, body):
        def send(kind, **fields):
            self.send_event({"type": f"response.{kind}", **fields}, named=True)

        turn = len(self.server.requests)
        reasoning = {"type": "reasoning", "id": f"rs_{turn}", "summary": []}
        send("output_item.added", item=reasoning | {"encrypted_content": "partial"})
        send("output_item.done", item=reasoning | {"encrypted_content": sign(body["model"], reasoning["id"])})
        for index, part in enumerate(parts):
            if isinstance(part, dict):
                return self.send_event(part, named=True)
            if isinstance(part, Call):
                item = {"type": "function_call", "id": f"fc_{turn}_{index}", "call_id": f"call_{turn}_{index}"}
                item |= {"name": part.name, "arguments": arguments_text(part)}
            else:
                for word in words(part):
                    send("output_text.delta", delta=word)
                item = {"type": "message", "id": f"msg_{turn}", "role": "assistant"}
                item["content"] = [{"type": "output_text", "text": part, "annotations": []}]
            send("output_item.done", item=item | {"status": "completed"})
        return send("completed", response={"status": "completed", "output": []})


class Anthropic(Handler):
    def check(self, body):
        waiting = []
        for index, message in enumerate(body["messages"]):
            assert set(message) == {"role", "content"} and message["content"], "bad message"
            assert message["role"] == ("user", "assistant")[index % 2], "roles alternate"
            blocks = message["content"] if isinstance(message["content"], list) else []
            assert waiting == [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            calls = [block for block in blocks if block["type"] == "tool_use"]
            assert all(isinstance(call["input"], dict) and re.fullmatch(r"[\w-]+", call["name"]) for call in calls)
            waiting = [call["id"] for call in calls]
            for block in blocks:
                if block["type"] == "thinking":
                    assert block["signature"] == self.signature(body, index), "bound to a different conversation"
                    assert block["thinking"] == "Hmm."
                assert block["type"] != "text" or block["text"].strip(), "blank text"
        assert not waiting, "a call needs its result"

    def signature(self, body, end=None):
        return sign(body["model"], body["system"], body.get("tools"), body["messages"][:end])

    def stream(self, parts, body):
        def send(kind, **fields):
            self.send_event({"type": kind, **fields}, named=True)

        def block(index, start, *deltas):
            send("content_block_start", index=index, content_block=start)
            for kind, field, piece in deltas:
                send("content_block_delta", index=index, delta={"type": f"{kind}_delta", field: piece})
            send("content_block_stop", index=index)

        send("message_start", message={"id": "m", "type": "message", "role": "assistant", "content": []})
        thinking = ("thinking", "thinking", "Hmm."), ("signature", "signature", self.signature(body))
        block(0, {"type": "thinking", "thinking": "", "signature": ""}, *thinking)
        reason = "end_turn"
        for index, part in enumerate(parts, 1):
            if isinstance(part, dict):
                return self.send_event(part, named=True)
            if isinstance(part, Call):
                text, reason = arguments_text(part) if part.arguments else "", "tool_use"
                start = {"type": "tool_use", "id": f"toolu_{len(self.server.requests)}_{index}", "name": part.name}
                pieces = [("input_json", "partial_json", piece) for piece in (text[:3], text[3:])]
                block(index, start | {"input": {}}, *pieces)
            else:
                block(index, {"type": "text", "text": ""}, *[("text", "text", word) for word in words(part)])
        send("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 1})
        return send("message_stop")


class Gemini(Handler):
    def check(self, body):
        waiting = []
        for content in camel(body)["contents"]:
            parts = content["parts"]
            assert parts and all(parts), "empty content"
            answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
            assert waiting == [(answer["name"], answer.get("id")) for answer in answers], "calls and responses pair"
            calls = [part for part in parts if "functionCall" in part]
            waiting = [(part["functionCall"]["name"], part["functionCall"].get("id")) for part in calls]
            if calls:
                assert calls[0].get("thoughtSignature") in (sign(self.path), "skip_thought_signature_validator")
        assert not waiting, "a call needs its result"

    def stream(self, parts, body):
        def send(part, **fields):
            self.send_event({"candidates": [{"content": {"role": "model", "parts": [part]}, **fields}]})

        send({"text": "Hmm.", "thought": True})
        signature = {"thoughtSignature": sign(self.path)}
        for part in parts:
            if isinstance(part, dict):
                return self.send_event(part)
            if isinstance(part, Call):
                send({"functionCall": {"name": part.name, "args": part.arguments}, **signature})
                signature = {}
            else:
                for word in words(part):
                    send({"text": word})
        return send({"text": "", **signature}, finishReason="STOP")
