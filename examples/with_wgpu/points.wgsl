struct Point {
    @builtin(position) position: vec4f,
    @location(0) colour: vec3f,
}

// Quick particles are blue, and slow ones red.
@vertex
fn place(@location(0) position: vec2f, @location(1) velocity: vec2f) -> Point {
    let heat = smoothstep(0.22, 0.45, length(velocity));
    return Point(vec4f(position, 0, 1), mix(vec3f(0.3, 0.1, 0.04), vec3f(0.08, 0.16, 0.35), heat));
}

@fragment
fn shade(point: Point) -> @location(0) vec4f {
    return vec4f(point.colour, 1);
}
