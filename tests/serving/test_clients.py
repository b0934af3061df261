"""Stock clients get what the command line prints."""

import base64
import gzip
import importlib
import json
import ssl
import sys
import unittest
from urllib.request import Request, urlopen

import grpc
from harness import BINARY, CORPUS, PSSM, ROOT, SCRATCH, predict, run, serve
from openapi_schema_validator import validate as validate_value
from openapi_spec_validator import validate as validate_api

SERVICE = "psrsm.inference.v1.Inference"


class Clients(unittest.TestCase):
    def test_grpcurl_needs_only_reflection(self) -> None:
        with serve() as url:
            address = url.removeprefix("http://")

            def call(method: str, request: object) -> str:
                command = ("grpcurl", "-plaintext", "-d", "@", address, method)
                return run(*command, stdin=json.dumps(request))

            self.assertIn(SERVICE, run("grpcurl", "-plaintext", address, "list"))
            health = call("grpc.health.v1.Health/Check", {"service": SERVICE})
            self.assertEqual(json.loads(health), {"status": "SERVING"})
            self.assertIn("window = 13", call(f"{SERVICE}/GetModelInfo", {}))
            content = base64.b64encode(PSSM.read_bytes()).decode()
            answer = call(f"{SERVICE}/Predict", {"file": {"content": content}})
        expected = json.loads(predict(PSSM, "json"))["chains"][0]
        self.assertEqual(json.loads(answer)["chains"][0]["ss"], expected["ss"])

    def test_a_generated_python_client(self) -> None:
        outputs = (f"--python_out={SCRATCH}", f"--grpc_python_out={SCRATCH}")
        protoc = (sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT}/proto/psrsm")
        run(*protoc, *outputs, "inference.proto")
        sys.path.append(str(SCRATCH))
        messages = importlib.import_module("inference_pb2")
        stubs = importlib.import_module("inference_pb2_grpc")

        chains = []
        for record in map(json.loads, gzip.decompress(CORPUS.read_bytes()).splitlines()):
            pssm = [score for row in record["pssm"] for score in row]
            chains.append(messages.Chain(id=record["id"], seq=record["seq"], pssm=pssm))
        with serve() as url, grpc.insecure_channel(url.removeprefix("http://")) as channel:
            stub = stubs.InferenceStub(channel)
            unary = list(stub.Predict(messages.PredictRequest(chains=chains)).chains)
            requests = (messages.PredictRequest(chains=[chain]) for chain in chains)
            streamed = [answer.chains[0] for answer in stub.PredictStream(requests)]

        self.assertEqual(unary, streamed)
        expected = json.loads(predict(CORPUS, "json"))["chains"]
        for answer, chain in zip(unary, expected, strict=True):
            self.assertEqual((answer.id, answer.ss), (chain["id"], chain["ss"]))
            self.assertEqual(list(answer.confidence), chain["confidence"])
            rows = zip(answer.p_h, answer.p_e, answer.p_c, strict=True)
            for row, printed in zip(rows, chain["probabilities"], strict=True):
                for sent, written in zip(row, printed, strict=True):
                    self.assertAlmostEqual(sent, written, places=6)

    def test_https_answers_as_the_openapi_description_says(self) -> None:
        cert, key = SCRATCH / "cert.pem", SCRATCH / "key.pem"
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        names = "-subj /CN=psrsm -addext subjectAltName=IP:127.0.0.1"
        run(*request.split(), *names.split(), "-keyout", key, "-out", cert)
        context = ssl.create_default_context(cafile=cert)
        context.set_alpn_protocols(["http/1.1"])

        with serve("--tls-cert", cert, "--tls-key", key) as url:
            remote = run(BINARY, "predict", PSSM, "--server", url, "--ca-cert", cert)
            self.assertEqual(remote, predict(PSSM, "horiz"))
            api = json.load(urlopen(f"{url}/openapi.json", context=context))
            validate_api(api)
            for path, method, body in [
                ("/v1/predict", "post", CORPUS.read_bytes()),
                ("/v1/predict", "post", 2 * CORPUS.read_bytes()),  # Repeated ids bring warnings.
                ("/v1/model", "get", None),
            ]:
                answer = json.load(urlopen(Request(url + path, body), context=context))
                content = api["paths"][path][method]["responses"]["200"]["content"]
                schema = content["application/json"]["schema"]
                validate_value(answer, {**schema, "components": api["components"]})
