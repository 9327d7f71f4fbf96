// Sorts pseudo-random numbers and digests them, all outside the circuit.

struct Generator {
    seed: u32,
    offset: i8,
    odd_only: bool,
}

unconstrained fn main(generator: Generator, count: u32, label: str<4>) -> pub Field {
    assert(generator.offset < 0, "the offset must be negative");
    let numbers = insertion_sort(generate(generator, count), count);
    assert(label.as_bytes()[0] != 32, "the label must be set");
    digest(numbers, count)
}

#[inline_never]
unconstrained fn generate(generator: Generator, count: u32) -> [u32; 64] {
    let mut numbers = [0; 64];
    let mut state = generator.seed;
    for index in 0..count {
        state = (state * 75 + 74) % 65537;
        numbers[index] = state | generator.odd_only as u32;
    }
    numbers
}

#[inline_never]
unconstrained fn insertion_sort(mut numbers: [u32; 64], count: u32) -> [u32; 64] {
    for next in 1..count {
        let number = numbers[next];
        let mut hole = next;
        while hole > 0 {
            if numbers[hole - 1] <= number {
                break;
            }
            numbers[hole] = numbers[hole - 1];
            hole -= 1;
        }
        numbers[hole] = number;
    }
    numbers
}

#[inline_never]
unconstrained fn digest(numbers: [u32; 64], count: u32) -> Field {
    let mut state = 0;
    for index in 1..count {
        state = state * 31 + gcd(numbers[index - 1], numbers[index]) as Field;
    }
    state
}

unconstrained fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 {
        a
    } else {
        gcd(b, a % b)
    }
}
