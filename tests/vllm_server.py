"""A loopback server that speaks the part of vLLM's protocol that rollouts use, over a real transformers model.

It follows vLLM 0.36: adapters are loaded by name, `token_ids` includes the token that ended the reply, and
log-probabilities ignore the temperature and `allowed_token_ids` unless they are `processed_logprobs`.

    python -m tests.vllm_server HuggingFaceTB/SmolLM2-135M-Instruct 8000
"""

import json
import sys
from collections import defaultdict
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

import peft
import torch
import transformers

BATCH_WINDOW_SECONDS = 0.03
PUBLISHED_DEFAULTS = {"top_k": 2, "top_p": 0.5, "repetition_penalty": 1.3}
"""Stands for a generation_config.json. A request that leaves these unset is refused, since it would be off-policy."""


class Engine:
    """Plain transformers and peft, so that it shares no code with the trainer that it is compared with."""

    def __init__(self, model_id, dtype, is_processed):
        self.network = transformers.AutoModelForCausalLM.from_pretrained(model_id, dtype=dtype).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(model_id)
        self.is_processed, self.adapters, self.sampled_adapters = is_processed, set(), []

    def load_adapter(self, body):
        if not Path(body["lora_path"], "adapter_config.json").is_file():
            return 404, f"No adapter found for {body['lora_path']}"
        if isinstance(self.network, peft.PeftModel):
            self.network.load_adapter(body["lora_path"], body["lora_name"])
            self.network.set_adapter(body["lora_name"])
            for name in set(self.network.peft_config) - self.adapters - {body["lora_name"]}:
                self.network.delete_adapter(name)
        else:
            self.network = peft.PeftModel.from_pretrained(self.network, body["lora_path"], body["lora_name"])
        self.adapters.add(body["lora_name"])
        return 200, "Success"

    def unload_adapter(self, body):
        if body["lora_name"] not in self.adapters:
            return 404, "The lora adapter cannot be found."
        self.adapters.remove(body["lora_name"])
        return 200, "Success"

    @torch.no_grad()
    def complete_batch(self, adapter, bodies):
        self.network.set_adapter(adapter)
        self.sampled_adapters.append(adapter)
        generators = [torch.Generator().manual_seed(body.get("seed", 0)) for body in bodies]
        choices = [{"token_ids": [], "logprobs": {"token_logprobs": []}, "finish_reason": None} for _ in bodies]
        while running := [index for index, choice in enumerate(choices) if not choice["finish_reason"]]:
            contexts = [(*bodies[index]["prompt"], *choices[index]["token_ids"]) for index in running]
            logits = self.compute_logits(sorted(set(contexts)))
            for index, context in zip(running, contexts, strict=True):
                self.sample_token(bodies[index], choices[index], logits[context], generators[index])
        return [(200, {"choices": [choice]}) for choice in choices]

    def compute_logits(self, contexts):
        """The prefix that all `contexts` share is computed once. The rest is padded on the right."""
        shared = zip(contexts[0], contexts[-1], range(min(map(len, contexts)) - 1), strict=False)
        length = next((index for first, last, index in shared if first != last), min(map(len, contexts)) - 1)
        cache = transformers.DynamicCache()
        if length:
            self.network(input_ids=torch.tensor([contexts[0][:length]]), past_key_values=cache, logits_to_keep=1)
            cache.batch_repeat_interleave(len(contexts))
        suffixes = [torch.tensor(context[length:]) for context in contexts]
        base = self.network.get_base_model()
        hidden = base.model(torch.nn.utils.rnn.pad_sequence(suffixes, batch_first=True), past_key_values=cache)[0]
        logits = base.lm_head(hidden[range(len(contexts)), [len(suffix) - 1 for suffix in suffixes]])
        return dict(zip(contexts, logits.float(), strict=True))

    def sample_token(self, body, choice, logits, generator):
        processed = logits / body["temperature"]
        if allowed := body.get("allowed_token_ids"):
            processed = torch.full_like(processed, -torch.inf).index_copy(0, torch.tensor(allowed), processed[allowed])
        token = int(
            torch.searchsorted(processed.softmax(-1).cumsum(-1), torch.rand((), generator=generator) * 0.999999)
        )
        choice["token_ids"].append(token)
        choice["logprobs"]["token_logprobs"].append(
            float((processed if self.is_processed else logits).log_softmax(-1)[token])
        )
        end_tokens = [*body.get("stop_token_ids", []), *[self.tokenizer.eos_token_id] * (not body.get("ignore_eos"))]
        text = self.tokenizer.decode(choice["token_ids"], skip_special_tokens=True)
        if token in end_tokens or any(stop in text for stop in body.get("stop", [])):
            choice["finish_reason"] = "stop"
        elif len(choice["token_ids"]) == body["max_tokens"]:
            choice["finish_reason"] = "length"


class VllmServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, model_id, port=0, dtype=torch.float32, *, is_processed=True, allows_adapters=True):
        super().__init__(("127.0.0.1", port), Handler)
        self.engine, self.allows_adapters = Engine(model_id, dtype, is_processed), allows_adapters
        self.url, self.jobs, self.headers_seen = f"http://127.0.0.1:{self.server_port}/v1", Queue(), []
        self.is_down = False

    def __enter__(self):
        for target in (lambda: self.serve_forever(0.02), self.run_jobs):
            Thread(target=target, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.jobs.put(None)

    def run_jobs(self):
        while job := self.jobs.get():
            jobs, completions = [job], defaultdict(list)
            try:
                while job[0] == "/v1/completions":
                    jobs.append(self.jobs.get(timeout=BATCH_WINDOW_SECONDS))
            except Empty:
                pass
            for path, body, future in filter(None, jobs):
                if path != "/v1/completions":
                    future.set_result(self.manage_adapter(path, body))
                elif body["model"] not in self.engine.adapters:
                    future.set_result((404, f"The model `{body['model']}` does not exist."))
                elif not (
                    body.keys() >= PUBLISHED_DEFAULTS.keys() and body["return_token_ids"] and body["logprobs"] == 0
                ):
                    future.set_result((400, "A sampling parameter is unset."))
                else:
                    completions[body["model"]].append((body, future))
            for adapter, pairs in completions.items():
                results = self.engine.complete_batch(adapter, [body for body, _ in pairs])
                for (_, future), result in zip(pairs, results, strict=True):
                    future.set_result(result)

    def manage_adapter(self, path, body):
        routes = {
            "/v1/load_lora_adapter": self.engine.load_adapter,
            "/v1/unload_lora_adapter": self.engine.unload_adapter,
        }
        return routes[path](body) if self.allows_adapters and path in routes else (404, "Not Found")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body, future = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), Future()
        self.server.headers_seen[-1:] = [dict(self.headers)]
        if self.server.is_down:
            self.close_connection = True
            return
        self.server.jobs.put((self.path, body, future))
        status, result = future.result()
        result = result if status == 200 else {"error": {"message": result, "code": status}}
        content = (result if isinstance(result, str) else json.dumps(result)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Type", "text/plain" if isinstance(result, str) else "application/json")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with VllmServer(sys.argv[1], int(sys.argv[2])) as server:
        print(server.url, flush=True)
        Future().result()
