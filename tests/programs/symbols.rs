use std::hint::black_box;

trait Step {
    fn step(&self, value: u64) -> u64;
}

struct Mixer(u64);

impl Step for Mixer {
    #[inline(always)]
    fn step(&self, value: u64) -> u64 {
        (value ^ (value >> 7)) * self.0
    }
}

#[inline(never)]
fn churn(mixer: &Mixer, rounds: u64) -> u64 {
    (0..rounds).fold(7, |value, _| mixer.step(value))
}

fn main() {
    black_box(churn(black_box(&Mixer(77)), black_box(1000)));
}
