use std::fmt;
use std::sync::LazyLock;

#[cfg(target_arch = "aarch64")]
use super::neon;
use super::scalar;
use super::vector::{Routine, Vector};
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use crate::Error;

/// An instruction set that this processor has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Isa(Name);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Name {
    Avx512,
    Avx2,
    Neon,
    Scalar,
}

/// Fastest first.
const NAMES: [(Name, &str); 4] = [
    (Name::Avx512, "avx512"),
    (Name::Avx2, "avx2"),
    (Name::Neon, "neon"),
    (Name::Scalar, "scalar"),
];

impl Isa {
    /// The one that `PSRSM_ISA` names, or else the fastest.
    pub fn current() -> Result<Self, Error> {
        static CURRENT: LazyLock<Result<Isa, Error>> =
            LazyLock::new(
                || match std::env::var_os("PSRSM_ISA").filter(|name| !name.is_empty()) {
                    Some(name) => Isa::named(&name.to_string_lossy()),
                    None => Ok(Isa::fastest()),
                },
            );
        CURRENT.clone()
    }

    /// All that this processor has, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let is_available = |name: &Name| match name {
            #[cfg(target_arch = "x86_64")]
            Name::Avx512 => avx512::is_available(),
            #[cfg(target_arch = "x86_64")]
            Name::Avx2 => avx2::is_available(),
            #[cfg(target_arch = "aarch64")]
            Name::Neon => neon::is_available(),
            other => *other == Name::Scalar,
        };
        let names = NAMES.into_iter().map(|(name, _)| name);
        names.filter(is_available).map(Self)
    }

    pub fn fastest() -> Self {
        Self::available().next().unwrap_or(Self(Name::Scalar))
    }

    fn named(text: &str) -> Result<Self, Error> {
        let (name, _) = NAMES
            .into_iter()
            .find(|(_, known)| known.eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| Error::UnknownIsa(text.into()))?;
        Self::available()
            .find(|isa| isa.0 == name)
            .ok_or_else(|| Error::UnavailableIsa(text.into()))
    }

    /// Whether products of bytes are summed in 16 bits, for want of a dot-product instruction.
    pub(crate) fn sums_in_shorts(self) -> bool {
        self.0 == Name::Avx2
    }

    /// Whether trading a multiplication for two additions is a gain here.
    pub(crate) fn favours_additions(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            // `cpuid` traps to the hypervisor, so ask once.
            static SPARE_ADDERS: LazyLock<bool> = LazyLock::new(avx512::has_spare_adders);
            self.0 == Name::Avx512 && *SPARE_ADDERS
        }
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    pub(crate) fn run<R: Routine>(self, routine: R) -> R::Output {
        // SAFETY: an `Isa` exists only for an instruction set that was detected.
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Name::Avx512 => unsafe { avx512::run(routine) },
            #[cfg(target_arch = "x86_64")]
            Name::Avx2 => unsafe { avx2::run(routine) },
            #[cfg(target_arch = "aarch64")]
            Name::Neon => unsafe { neon::run(routine) },
            _ => scalar::run(routine),
        }
    }

    /// Lets the compiler use this instruction set for plain Rust that is inlined into `work`.
    pub fn vectorise<T>(self, work: impl FnOnce() -> T) -> T {
        struct Plain<F>(F);
        impl<T, F: FnOnce() -> T> Routine for Plain<F> {
            type Output = T;
            #[inline(always)]
            unsafe fn run<V: Vector, const COLUMNS: usize>(self) -> T {
                (self.0)()
            }
        }
        self.run(Plain(work))
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(NAMES[self.0 as usize].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip_and_others_are_refused() {
        for isa in Isa::available() {
            assert_eq!(Isa::named(&isa.to_string().to_uppercase()), Ok(isa));
        }
        assert_eq!(Isa::named("sse"), Err(Error::UnknownIsa("sse".into())));
        let foreign = if cfg!(target_arch = "x86_64") {
            "neon"
        } else {
            "avx2"
        };
        assert_eq!(
            Isa::named(foreign),
            Err(Error::UnavailableIsa(foreign.into()))
        );
    }
}
