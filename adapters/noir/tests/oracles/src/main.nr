#[oracle(weather)]
unconstrained fn weather() -> Field {}

unconstrained fn main(ask: bool) -> pub Field {
    println(ask);
    if ask {
        weather()
    } else {
        0
    }
}
