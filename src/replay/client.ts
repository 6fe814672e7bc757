// Sends bodies at the client's pace, in little memory, and notices when the client has gone.
import { KIB, MIB } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import { ScratchFile } from "../storage/node/scratch-file.js";
import type { Exchange } from "./http.js";
import type { HeaderList } from "./rewrite/headers.js";

/** A response whose body is produced while it is sent. */
export interface StreamedResponse {
  readonly status: number;
  readonly headers: HeaderList;
  readonly chunks: AsyncIterable<Uint8Array | string> | Iterable<Uint8Array>;
}

const CHUNK_SIZE = 128 * KIB;
/** How much memory the unsent bodies of all clients may take together. Further bodies wait in temporary files. */
const MAX_HELD_BYTES = 32 * MIB;
let heldBytes = 0;

/** Ends the work for a client that has closed its connection. It is not reported as a fault. */
export class ClientLeftError extends WarcsmithError {
  constructor() {
    super("aborted", "the client has gone");
  }
}

export function throwIfClientLeft({ response }: Exchange): void {
  if (response.destroyed) throw new ClientLeftError();
}

/** Calls `listener` when the response has been sent or the client has gone, or at once if that has happened. */
function whenClosed({ response }: Exchange, listener: () => void): void {
  if (response.destroyed) listener();
  else response.once("close", listener);
}

/** A signal that is aborted when the client has gone. */
export function departureSignal(exchange: Exchange): AbortSignal {
  if (!exchange.departure) {
    const controller = new AbortController();
    whenClosed(exchange, () => controller.abort(new ClientLeftError()));
    exchange.departure = controller.signal;
  }
  return exchange.departure;
}

/** Writes a chunk, and waits until the client can take more. Node never calls back a write to a closed connection. */
export async function writeChunk(exchange: Exchange, chunk: Uint8Array | string): Promise<void> {
  const { response } = exchange;
  throwIfClientLeft(exchange);
  if (response.write(chunk)) return;
  await new Promise<void>((resolve) => {
    const resume = (): void => {
      response.off("drain", resume).off("close", resume);
      resolve();
    };
    response.on("drain", resume).on("close", resume);
  });
  throwIfClientLeft(exchange);
}

/** The head is sent with the first chunk, so that a failure before that gets an error status. */
export async function sendStreamed(
  exchange: Exchange,
  { status, headers, chunks }: StreamedResponse,
): Promise<void> {
  const { request, response } = exchange;
  throwIfClientLeft(exchange);
  for await (const chunk of chunks) {
    if (!response.headersSent) response.writeHead(status, headers);
    if (request.method === "HEAD") break;
    await writeChunk(exchange, chunk);
  }
  if (!response.headersSent) response.writeHead(status, headers);
  response.end();
}

/** A temporary file that is removed when the response has been sent or the client has gone. */
export function scratchFileFor(exchange: Exchange): ScratchFile {
  throwIfClientLeft(exchange);
  const file = new ScratchFile();
  whenClosed(exchange, () => file.close());
  return file;
}

/** Reads a file of `scratchFileFor`, from a position to its end. */
export function* scratchChunks(exchange: Exchange, file: ScratchFile, from = 0): Iterable<Uint8Array> {
  for (let position = from; position < file.size; position += CHUNK_SIZE) {
    // The file is closed when the client goes, and its descriptor may then stand for another file.
    throwIfClientLeft(exchange);
    const chunk = new Uint8Array(Math.min(CHUNK_SIZE, file.size - position));
    file.read(position, chunk);
    yield chunk;
  }
}

/** `undefined` if there is no room for temporary files. The body then stays in memory, as a request should not fail for that. */
function tryMoveToDisk(exchange: Exchange, bytes: Uint8Array): ScratchFile | undefined {
  try {
    const file = scratchFileFor(exchange);
    file.append(bytes);
    return file;
  } catch {
    return undefined;
  }
}

/** Sends a body that is in memory. */
export function sendBytes(exchange: Exchange, status: number, headers: HeaderList, bytes: Uint8Array): void {
  // A view keeps all of its buffer in memory.
  const size = bytes.buffer.byteLength;
  if (size > CHUNK_SIZE) {
    const file = heldBytes + size > MAX_HELD_BYTES ? tryMoveToDisk(exchange, bytes) : undefined;
    if (file) {
      exchange.streamed = { status, headers, chunks: scratchChunks(exchange, file) };
      return;
    }
    heldBytes += size;
    whenClosed(exchange, () => {
      heldBytes -= size;
    });
  }
  exchange.response.writeHead(status, headers).end(bytes);
}
