// Decoding of the JSON that scene.py produces.

const TYPED_ARRAYS = {
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function decodeBase64(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** Return `value` with every packed array, also in nested objects, replaced by a typed array. */
export function unpackArrays(value) {
  if (value?.constructor !== Object) return value;
  if (typeof value.base64 === "string") return new TYPED_ARRAYS[value.dtype](decodeBase64(value.base64).buffer);
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, unpackArrays(child)]));
}

/** Return the integers in [0, count) that satisfy `predicate`. */
export function filterIndices(count, predicate) {
  const indices = [];
  for (let index = 0; index < count; index++) if (predicate(index)) indices.push(index);
  return indices;
}
