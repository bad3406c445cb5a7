// Geometry for the 3D view: what lies under the pointer, and where to look from.
"use strict";

const ROD_PIXELS = 7;
const RESIDUE_PIXELS = 14;

/** How far a point is from the line between two others on the screen, away from its two ends. */
function distanceToRod(point, start, end) {
  const [dx, dy] = [end.x - start.x, end.y - start.y];
  const along = ((point.x - start.x) * dx + (point.y - start.y) * dy) / (dx * dx + dy * dy || 1);
  if (Math.abs(along - 0.5) > 0.35) return Infinity;
  // Where rods cross, the one whose middle is nearer wins.
  return Math.hypot(start.x + along * dx - point.x, start.y + along * dy - point.y) + 2 * Math.abs(along - 0.5);
}

/** The item with the least `distance`, if that is below `most`. */
function nearest(items, distance, most) {
  let found;
  items.forEach((item, i) => {
    const own = distance(item, i);
    if (own < most) [found, most] = [item, own];
  });
  return found;
}

/** The turn, as a quaternion, that lays `points` across the screen, in front of the `centre`. */
function facing(points, centre) {
  const { Vector3, Quaternion } = $3Dmol;
  const vector = ({ x, y, z }) => new Vector3(x, y, z);
  const furthest = (from) => nearest(points, (point) => -from.distanceTo(vector(point)), Infinity);
  const middle = points.reduce((sum, point) => sum.add(vector(point)), new Vector3(0, 0, 0)).multiplyScalar(1 / points.length);
  const end = vector(furthest(middle));
  const across = vector(furthest(end)).sub(end);
  const up = middle.sub(vector(centre)).cross(across);
  if (up.length() < 1e-6) return null;
  const [x, y] = [across.normalize(), up.normalize()];
  const z = x.clone().cross(y);
  // The rows of the rotation are x, y and z.
  const part = (trace, sign) => (Math.sign(sign) || 1) * Math.sqrt(Math.max(1 + trace, 0)) / 2;
  return new Quaternion(part(x.x - y.y - z.z, z.y - y.z), part(y.y - x.x - z.z, x.z - z.x), part(z.z - x.x - y.y, y.x - x.y), part(x.x + y.y + z.z, 1));
}
