"""`voxtune check` on a corpus in a bucket, against downloading it in a loop first. It uploads the corpus there."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import boto3

from common import VOXTUNE, machine, timed
from voxtune.data.synthetic import write_corpus

PREFIX = "voxtune-benchmark"
LOOP = f"""
import boto3, sys
from pathlib import Path
client, (bucket, folder) = boto3.client("s3"), sys.argv[1:]
for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix="{PREFIX}/"):
    for key in (own["Key"] for own in page["Contents"]):
        Path(folder, key).parent.mkdir(parents=True, exist_ok=True)
        client.download_file(bucket, key, f"{{folder}}/{{key}}")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bucket")
    parser.add_argument("--count", type=int, default=3000)
    arguments, client = parser.parse_args(), boto3.client("s3")
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        write_corpus(Path(name, PREFIX), speakers=arguments.count // 10, takes=10)
        for file in Path(name).rglob("*.*"):
            client.put_object(Bucket=arguments.bucket, Key=str(file.relative_to(name)), Body=file.read_bytes())
        os.environ["VOXTUNE_CACHE"] = f"{name}/cache"
        for state in ("cold", "warm"):
            print(f"{state}: {timed(*VOXTUNE, 'check', f's3://{arguments.bucket}/{PREFIX}/manifest.csv'):.1f} s")
        os.environ["VOXTUNE_CACHE"] = f"{name}/other-cache"
        seconds = timed(sys.executable, "-c", LOOP, arguments.bucket, f"{name}/copy")
        print(f"a loop, then check: {seconds + timed(*VOXTUNE, 'check', f'{name}/copy/{PREFIX}/manifest.csv'):.1f} s")


if __name__ == "__main__":
    main()
