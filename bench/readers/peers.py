"""Reads an archive with FastWARC or warcio, and prints the number of records and the sum of the HTTP statuses."""
import sys

reader, path = sys.argv[1:]
records = 0
status_sum = 0
if reader == "fastwarc":
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    for record in ArchiveIterator(path):
        records += 1
        if record.record_type == WarcRecordType.response and record.is_http:
            status_sum += record.http_headers.status_code
else:
    from warcio.archiveiterator import ArchiveIterator

    for record in ArchiveIterator(open(path, "rb")):
        records += 1
        if record.rec_type == "response" and record.http_headers:
            status_sum += int(record.http_headers.get_statuscode())
print(records, status_sum)
