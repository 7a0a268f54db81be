//! Gravity between all pairs of bodies.

use core::ops::{Add, Mul, Sub};

use cuda_maths::Rsqrt;
use gpu_kernel::{Out, Plain, kernel};

/// Added to each squared distance, so that a close pass gives a finite force.
pub const SOFTENING: f32 = 0.01;

/// A position, a velocity or an acceleration.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C)]
pub struct Vec3(pub f32, pub f32, pub f32);

/// A point with a mass.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Body {
    /// Where it is.
    pub position: Vec3,
    /// In units where the gravitational constant is 1.
    pub mass: f32,
}

/// Moves each body on by the time `dt`.
#[kernel]
pub fn nbody(bodies: &[Body], dt: f32, velocities: Out<Vec3>, moved: Out<Body>) {
    let Some(((i, velocity), (_, moved))) = velocities.mine().zip(moved.mine()) else { return };
    let me = bodies[i];
    let pull = |other: &Body| {
        let towards = other.position - me.position;
        let closeness = (towards.dot(towards) + SOFTENING).rsqrt();
        towards * (other.mass * closeness * closeness * closeness)
    };
    let acceleration = bodies.iter().map(pull).fold(Vec3::default(), Vec3::add);
    *velocity = *velocity + acceleration * dt;
    *moved = Body { position: me.position + *velocity * dt, ..me };
}

impl Vec3 {
    fn dot(self, other: Self) -> f32 {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }
}

impl Add for Vec3 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl Sub for Vec3 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}
