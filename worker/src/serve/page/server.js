// The server reads the input, draws the pictures and writes the files. A failure here is an error
// whose message is for the user.

import { $, sentence } from "./text.js";

// The server itself answered, and will not take this input.
export class Refusal extends Error {}

async function ask(path, options = {}, name = "query") {
  // A header cannot hold other characters, and neither can a token.
  const token = $("token").value.replace(/[^!-~]/g, "");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  let response, text;
  try {
    response = await fetch(path, { headers, ...options });
    text = await response.text();
  } catch {
    throw new Error("The server did not answer. Check that it is still running, then try again.");
  }
  if (!response.ok) throw explain(response, text, name);
  return text;
}

function explain({ status, headers }, text, name) {
  if (status === 401) {
    $("token-row").hidden = false;
    return new Error($("token").value
      ? "That token is not the right one. Check it and try again."
      : "This server needs an access token. Whoever runs it can give you one.");
  }
  const error = headers.get("content-type") === "application/json" && JSON.parse(text).error;
  if (!error) return new Error(`Something between you and the server answered with error ${status}.`);
  if (status === 400) return new Refusal(`That input cannot be used. ${sentence(error, name)}`);
  if (status === 413) return new Refusal(`That is too much for this server: ${error}.`);
  return new Error(sentence(error, name));
}

export async function predict({ name, body }, signal) {
  const text = await ask(`v1/predict?${new URLSearchParams({ name })}`, { method: "POST", body, signal }, name);
  const { chains, warnings = [], skipped = 0 } = JSON.parse(text);
  return { chains, warnings: warnings.map((warning) => sentence(warning, name)), skipped };
}

export const render = (chains, options) =>
  ask(`v1/render?${new URLSearchParams(options)}`, { method: "POST", body: JSON.stringify({ chains }) });

export async function model() {
  const { checksum, corpus, recipe } = JSON.parse(await ask("v1/model"));
  return { checksum, chains: corpus.chains, needsProfile: ["pssm", "profile"].includes(recipe.channels.source) };
}

export async function example(needsProfile) {
  const extension = needsProfile ? "pssm" : "fasta";
  return { name: `ubiquitin.${extension}`, body: await ask(`example.${extension}`) };
}
