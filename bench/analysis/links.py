"""What a researcher would write to get the links table with FastWARC and Resiliparse."""
import sys
from urllib.parse import urljoin

import pyarrow as pa
import pyarrow.parquet as pq
from fastwarc.warc import ArchiveIterator, WarcRecordType
from resiliparse.parse.encoding import detect_encoding
from resiliparse.parse.html import HTMLTree

schema = pa.schema([(name, pa.string()) for name in ("crawl_date", "src", "dest", "anchor")])
rows = []
count = 0

with open(sys.argv[1], "rb") as archive, pq.ParquetWriter(sys.argv[2], schema) as writer:

    def flush():
        global count
        if rows:
            writer.write_table(pa.table(list(zip(*rows)), schema=schema))
        count += len(rows)
        rows.clear()

    for record in ArchiveIterator(archive, record_types=WarcRecordType.response, auto_decode="all"):
        if record.http_headers.status_code != 200 or record.http_content_type != "text/html":
            continue
        body = record.reader.read()
        tree = HTMLTree.parse_from_bytes(body, record.http_charset or detect_encoding(body, from_html_meta=True))
        url = record.headers["WARC-Target-URI"].strip("<>")
        date = record.record_date.strftime("%Y%m%d%H%M%S")
        base_element = tree.document.query_selector("base[href]")
        base = urljoin(url, base_element["href"]) if base_element else url
        # Without the slice, each step of the loop goes through the whole list again.
        for anchor in tree.document.query_selector_all("a[href], area[href]")[:]:
            try:
                target = urljoin(base, anchor["href"].strip().partition("#")[0])
            except ValueError:
                continue
            if target.startswith(("http:", "https:")):
                rows.append((date, url, target, " ".join(anchor.text.split())))
        if len(rows) >= 100_000:
            flush()
    flush()

print(count)
