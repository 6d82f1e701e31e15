"""Compiles the .proto files into the package. A source archive has the result in their place."""

import shutil
import subprocess
from pathlib import Path

from setuptools import setup

HERE = Path(__file__).resolve().parent
PROTO = HERE.parent.parent / "proto"
ROOTS = ["api.proto", "frame.proto", "model.proto"]
DESCRIPTORS = HERE / "lloyd/messages.binpb"

if (PROTO / ROOTS[0]).exists():
    # Whoever has built lloyd has the second, which can do this as well.
    compiler = shutil.which("protoc") or shutil.which("protoc-c")
    if not compiler:
        raise SystemExit("building lloyd needs protoc: on Debian, install protobuf-compiler")
    options = [f"--proto_path={PROTO}", "--include_imports", f"--descriptor_set_out={DESCRIPTORS}"]
    subprocess.run([compiler, *options, *ROOTS], check=True)
elif not DESCRIPTORS.exists():
    raise SystemExit(f"{PROTO} is missing: build this package in a whole checkout of lloyd")

setup()
