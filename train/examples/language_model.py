"""A small open language model at a Euchre table: `python -m trickgym.train.examples.language_model`.

It needs `pip install transformers`, and downloads the model on first use.
"""

import importlib

import typer

import trickgym as tg


def main(model: str = "HuggingFaceTB/SmolLM2-135M-Instruct", deals: int = 2, tokens: int = 12) -> None:
    pipeline = importlib.import_module("transformers").pipeline
    generate = pipeline("text-generation", model, dtype="float32", model_kwargs={"use_kernels": False})

    def ask(prompt: str) -> str:
        # Its reply is begun for it, since a model this small does not keep to a format.
        chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "Move:"}]
        reply: str = generate(chat, max_new_tokens=tokens, do_sample=False)[0]["generated_text"][-1]["content"]
        return reply

    print(tg.evaluate("euchre", tg.text_agent(ask, "euchre", retries=1), "random", deals))


if __name__ == "__main__":
    typer.run(main)
