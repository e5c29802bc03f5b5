//! Functions for per-feature loops: polynomials without branches, which vectorise and give the same bits on every
//! CPU. They are good to about 1e-10 unless they say otherwise. Outside such loops, use `libm`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, SQRT_2, TAU};

/// Adding this to a small `f64` leaves the nearest integer in the low bits.
const ROUNDING_BIAS: f64 = 6_755_399_441_055_744.0;

/// The smaller of two numbers. Unlike `f64::min`, it gives the same zero for 0 and -0 on every CPU.
#[inline(always)]
pub fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The larger of two numbers, with the same bits on every CPU.
#[inline(always)]
pub fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// `x` limited to a range. NaN becomes `low`.
#[inline(always)]
pub fn clamp(x: f64, low: f64, high: f64) -> f64 {
    min(max(x, low), high)
}

/// Evaluates a polynomial by Horner's rule. Coefficients come lowest power first.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut total = coefficients[N - 1];
    for power in (0..N - 1).rev() {
        total = total * x + coefficients[power];
    }
    total
}

/// The coefficients `sign^k / n` or `sign^k / n!` for `n = first, first + stride, ...`.
const fn series<const N: usize>(first: usize, stride: usize, sign: f64, factorial: bool) -> [f64; N] {
    let (mut coefficients, mut k, mut numerator) = ([0.0; N], 0, 1.0);
    while k < N {
        let n = first + stride * k;
        let (mut divisor, mut factor) = (if factorial { 1.0 } else { n as f64 }, 2);
        while factorial && factor <= n {
            divisor *= factor as f64;
            factor += 1;
        }
        coefficients[k] = numerator / divisor;
        numerator *= sign;
        k += 1;
    }
    coefficients
}

/// The exponential function. Arguments beyond ±700 count as ±700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let x = clamp(x, -700.0, 700.0);
    let rounded = x * LOG2_E + ROUNDING_BIAS;
    let power_of_two = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    power_of_two
        * polynomial(
            x - (rounded - ROUNDING_BIAS) * LN_2,
            const { series::<10>(0, 1, 1.0, true) },
        )
}

/// The natural logarithm of a positive, normal `x`.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // Splits x into a power of two and a factor between the square roots of 1/2 and 2.
    let shifted = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from_bits(ROUNDING_BIAS.to_bits() | (shifted >> 52)) - (ROUNDING_BIAS + 1023.0);
    let factor = f64::from_bits((shifted & ((1 << 52) - 1)).wrapping_add(FRAC_1_SQRT_2.to_bits()));
    let s = (factor - 1.0) / (factor + 1.0);
    exponent * LN_2 + 2.0 * s * polynomial(s * s, const { series::<6>(1, 2, 1.0, false) })
}

/// The sine of an angle in turns: `sin(2π turns)`.
#[inline(always)]
pub fn sin_turns(turns: f64) -> f64 {
    let rest = turns - ((turns + ROUNDING_BIAS) - ROUNDING_BIAS);
    let angle = TAU * min(rest.abs(), 0.5 - rest.abs()).copysign(rest);
    angle * polynomial(angle * angle, const { series::<8>(1, 2, -1.0, true) })
}

/// The cosine of an angle in turns: `cos(2π turns)`.
#[inline(always)]
pub fn cos_turns(turns: f64) -> f64 {
    sin_turns(turns + 0.25)
}

/// The sine of an angle in radians.
#[inline(always)]
pub fn sin(radians: f64) -> f64 {
    sin_turns(radians * (1.0 / TAU))
}

/// The logistic sigmoid, `1 / (1 + exp(-x))`.
#[inline(always)]
pub fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + exp(-x))
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    2.0 * logistic(2.0 * x) - 1.0
}

/// The arctangent, in radians.
#[inline(always)]
pub fn atan(x: f64) -> f64 {
    let magnitude = x.abs();
    let (numerator, denominator, offset) = if magnitude > SQRT_2 + 1.0 {
        (-1.0, magnitude, FRAC_PI_2)
    } else if magnitude > SQRT_2 - 1.0 {
        (magnitude - 1.0, magnitude + 1.0, FRAC_PI_4)
    } else {
        (magnitude, 1.0, 0.0)
    };
    let z = numerator / denominator;
    (offset + z * polynomial(z * z, const { series::<11>(1, 2, -1.0, false) })).copysign(x)
}

/// The error function, by formula 7.1.26 of Abramowitz and Stegun. It is good to 1.5e-7.
#[inline(always)]
pub fn erf(x: f64) -> f64 {
    let t = 1.0 / (1.0 + 0.327_591_1 * x.abs());
    let tail = t * polynomial(
        t,
        [
            0.254_829_592,
            -0.284_496_736,
            1.421_413_741,
            -1.453_152_027,
            1.061_405_429,
        ],
    );
    (1.0 - tail * exp(-x * x)).copysign(x)
}

/// A standard normal draw from two uniform ones, by Box and Muller's method. It is never exactly 0.
#[inline(always)]
pub fn normal(u: f64, v: f64) -> f64 {
    // Half the spacing of the draws, which keeps them off the zeros of the logarithm and the sine.
    const HALF_STEP: f64 = 1.0 / 8_589_934_592.0;
    (-2.0 * ln(u + HALF_STEP)).sqrt() * sin_turns(v + HALF_STEP)
}

/// A Lévy flight step from two normal draws, by Mantegna's method. It is still to be scaled by [`levy_sigma`].
#[inline(always)]
pub fn levy(numerator: f64, denominator: f64, beta: f64) -> f64 {
    numerator * exp(ln(denominator.abs()) * (-1.0 / beta))
}

/// The scale factor of Mantegna's method for the exponent `beta`.
pub fn levy_sigma(beta: f64) -> f64 {
    let numerator = libm::tgamma(1.0 + beta) * libm::sin(FRAC_PI_2 * beta);
    let denominator = libm::tgamma((1.0 + beta) / 2.0) * beta * libm::exp2((beta - 1.0) / 2.0);
    libm::pow(numerator / denominator, 1.0 / beta)
}

/// The values, centred and divided by their standard deviation. Equal values give zeros.
pub fn standardised(values: &[f64]) -> Vec<f64> {
    let count = values.len() as f64;
    let offsets = || values.iter().map(|value| value - values[0]);
    let mean = offsets().sum::<f64>() / count;
    let deviation = (offsets().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt();
    let scale = |x: f64| if deviation > 0.0 { (x - mean) / deviation } else { 0.0 };
    offsets().map(scale).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_polynomials_agree_with_libm() {
        for x in (-4000..=4000).map(|step| f64::from(step) / 97.0) {
            let close = |ours: f64, exact: f64, within: f64| assert!((ours - exact).abs() < within, "at {x}: {exact}");
            close(exp(x) / libm::exp(x), 1.0, 1e-10);
            close(ln(libm::exp(x)), x, 1e-10);
            close(sin(x), libm::sin(x), 1e-10);
            close(cos_turns(x), libm::cos(TAU * x), 1e-10);
            close(tanh(x), libm::tanh(x), 1e-10);
            close(atan(x), libm::atan(x), 1e-10);
            close(erf(x), libm::erf(x), 1.5e-7);
        }
        assert_eq!(
            (tanh(1e300), tanh(-1e300), tanh(0.0), atan(f64::INFINITY)),
            (1.0, -1.0, 0.0, FRAC_PI_2)
        );
    }

    #[test]
    fn a_normal_draw_is_never_zero() {
        let last = 1.0 - 1.0 / 4_294_967_296.0;
        for (u, v) in [(0.0, 0.0), (last, 0.5), (last, last)] {
            assert!(normal(u, v).is_normal());
        }
    }

    #[test]
    fn levy_steps_have_mantegnas_scale() {
        assert!((levy_sigma(1.5) - 0.696_574_5).abs() < 1e-7);
        assert!((0.01 * levy_sigma(1.5) * levy(1.0, -8.0, 1.5) - 0.001_741_44).abs() < 1e-8);
    }
}
