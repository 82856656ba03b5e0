"""A reply as the stream of events that each maker's API would send."""

import json
import time
import uuid
from collections.abc import Iterator

from script import Call, Json, Reply

Events = Iterator[Json]


def fresh(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def trickle(seconds: float) -> Iterator[str]:
    for number in range(int(seconds)):
        yield f"Line {number} of many.\n\n"
        time.sleep(1)


def words(reply: Reply) -> Iterator[str]:
    yield from trickle(reply.stream)
    yield reply.text


def messages(reply: Reply, model: str) -> Events:
    """Anthropic's, for Claude Code."""
    blocks: list[tuple[Json, str, str, Iterator[str]]] = []
    if reply.think:
        thought = {"type": "thinking", "thinking": "", "signature": "bW9jaw=="}
        blocks.append((thought, "thinking_delta", "thinking", trickle(reply.think)))
    for call in reply.calls:
        tool = {"type": "tool_use", "id": fresh("toolu"), "name": call.tool, "input": {}}
        blocks.append((tool, "input_json_delta", "partial_json", iter([json.dumps(call.input)])))
    if not reply.calls:
        blocks.append(({"type": "text", "text": ""}, "text_delta", "text", words(reply)))

    usage = {"input_tokens": 50, "output_tokens": 5}
    message = {"id": fresh("msg"), "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, (block, kind, member, pieces) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for piece in pieces:
            delta = {"type": kind, member: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if reply.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def call_item(call: Call) -> Json:
    namespace, _, name = call.tool.rpartition(".")
    item = {"call_id": fresh("call"), "name": name} | (
        {"namespace": namespace} if namespace else {}
    )
    if isinstance(call.input, str):
        return {"type": "custom_tool_call", "input": call.input, **item}
    return {"type": "function_call", "arguments": json.dumps(call.input), **item}


def responses(reply: Reply, model: str) -> Events:
    """OpenAI's newer one, for Codex."""
    response = {"id": fresh("resp"), "model": model}
    yield {"type": "response.created", "response": response}
    if reply.think:
        item: Json = {"type": "reasoning", "id": fresh("rs"), "summary": []}
        yield {"type": "response.output_item.added", "item": item}
        for piece in trickle(reply.think):
            delta = {"item_id": item["id"], "summary_index": 0, "delta": piece}
            yield {"type": "response.reasoning_summary_text.delta", **delta}
        yield {"type": "response.output_item.done", "item": item}
    for call in reply.calls:
        yield {"type": "response.output_item.done", "item": call_item(call)}
    if not reply.calls:
        item = {"type": "message", "id": fresh("msg"), "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "item": item}
        for piece in trickle(reply.stream):
            yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": piece}
        content = [{"type": "output_text", "text": reply.text}]
        yield {"type": "response.output_item.done", "item": {**item, "content": content}}
    usage = {"input_tokens": 50, "output_tokens": 5, "total_tokens": 55}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def completions(reply: Reply, model: str) -> Events:
    """OpenAI's older one, for Copilot and the rest."""
    head = {"id": fresh("chat"), "object": "chat.completion.chunk", "created": 1, "model": model}

    def chunk(delta: Json, reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        usage = {"prompt_tokens": 50, "completion_tokens": 5, "total_tokens": 55}
        return {**head, "choices": [choice], "usage": usage}

    for index, call in enumerate(reply.calls):
        function = {"name": call.tool, "arguments": json.dumps(call.input)}
        tool = {"index": index, "id": fresh("call"), "type": "function", "function": function}
        yield chunk({"tool_calls": [tool]})
    if not reply.calls:
        yield from (chunk({"content": piece}) for piece in words(reply))
    yield chunk({}, "tool_calls" if reply.calls else "stop")


def generate_content(reply: Reply, model: str) -> Events:
    """Google's, for Gemini."""

    def chunk(parts: list[Json], **more: str) -> Json:
        usage = {"promptTokenCount": 50, "candidatesTokenCount": 5, "totalTokenCount": 55}
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        return {"candidates": [candidate], "usageMetadata": usage}

    yield from (chunk([{"text": piece}]) for piece in trickle(reply.stream))
    calls: list[Json] = [{"functionCall": {"name": c.tool, "args": c.input}} for c in reply.calls]
    yield chunk(calls or [{"text": reply.text}], finishReason="STOP")


def unstreamed_completion(reply: Reply, model: str) -> Json:
    *_, last = completions(Reply(), model)
    last["choices"][0]["message"] = {**last["choices"][0].pop("delta"), "content": reply.text}
    return {**last, "object": "chat.completion"}
