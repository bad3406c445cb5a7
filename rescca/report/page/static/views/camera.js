// Geometry for the 3D view: what lies under the pointer, and where to look from.
"use strict";

// In pixels: where no solid is hit, the nearest within the first counts; and failing a sheer one, within the second.
const GRAZING = 3;
const REACH = 8;

/** Points of the model in the viewer's pixels, with their height `z` in Å and the pixels an Å takes there. */
function project(viewer, points) {
  const box = viewer.container.getBoundingClientRect();
  const focus = box.height / 2 / Math.tan((viewer.camera.fov * Math.PI) / 360);
  return points.map((point) => {
    const { x, y, z } = new $3Dmol.Vector3(point.x, point.y, point.z).applyMatrix4(viewer.modelGroup.matrixWorld);
    const scale = focus / (viewer.camera.position.z - z);
    return { x: box.width / 2 + scale * x, y: box.height / 2 - scale * y, z, scale };
  });
}

/**
 * The foremost of some solids at a pixel. Each is a `radius` about the line from `start` to `end`.
 * One that is `sheer` lets all others show through.
 */
function foremost(viewer, solids, pixel) {
  const [starts, ends] = ["start", "end"].map((end) => project(viewer, solids.map((solid) => solid[end])));
  const hits = solids.map((solid, i) => {
    const [start, dx, dy] = [starts[i], ends[i].x - starts[i].x, ends[i].y - starts[i].y];
    const along = Math.min(Math.max(((pixel.x - start.x) * dx + (pixel.y - start.y) * dy) / (dx * dx + dy * dy || 1), 0), 1);
    const apart = Math.hypot(start.x + along * dx - pixel.x, start.y + along * dy - pixel.y) / start.scale;
    const z = start.z + along * (ends[i].z - start.z) + Math.sqrt(Math.max(solid.radius ** 2 - apart ** 2, 0));
    return { solid, gap: (apart - solid.radius) * start.scale, z };
  });
  const front = (some) => nearest(some.filter(({ gap }) => gap < 0), ({ z }) => -z, Infinity);
  const near = (some, most) => nearest(some, ({ gap }) => gap, most);
  const opaque = hits.filter(({ solid }) => !solid.sheer);
  return (front(opaque) ?? near(opaque, GRAZING) ?? front(hits) ?? near(hits, REACH))?.solid;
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
