import { imageSize } from "image-size";

/** Only the web's formats are measured. The library's readers for some others can loop forever on a damaged file. */
const MEASURED_TYPES = /^image\/(?:png|apng|jpeg|gif|webp|bmp|svg\+xml|x-icon)$/;
/** A dimension has to fit a column of 32-bit integers. */
const DIMENSION_LIMIT = 2 ** 31;

/** An image's size in pixels, or `undefined` if it is no image, is damaged, or states no size. */
export function dimensionsOf(
  bytes: Uint8Array,
  detectedType: string | undefined,
): { width: number; height: number } | undefined {
  if (!MEASURED_TYPES.test(detectedType ?? "")) return undefined;
  try {
    const { width, height } = imageSize(bytes);
    const isPlausible = width > 0 && height > 0 && Math.max(width, height) < DIMENSION_LIMIT;
    return isPlausible ? { width: Math.round(width), height: Math.round(height) } : undefined;
  } catch {
    return undefined;
  }
}
