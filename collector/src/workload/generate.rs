//! Library modules for the compiler to chew on, the same in every run.

use perfolio_instrument::pass_on;

pub(super) const MODULES: [&str; 12] = [
    "field", "curve", "hash", "merkle", "matrix", "poly", "codec", "random", "sort", "bits",
    "graph", "text",
];
const VERBS: [&str; 8] =
    ["reduce", "invert", "encode", "combine", "check", "scale", "split", "fold"];
const FUNCTIONS_PER_SCALE: usize = 12;

pub(super) fn module(name: &str, scale: usize) -> String {
    let _pass = pass_on("expand macros", name);
    let seed = name.bytes().fold(7, |seed: u64, byte| seed * 131 + u64::from(byte));
    let mut writer = Writer { text: String::new(), state: seed };
    for number in 0..FUNCTIONS_PER_SCALE * scale {
        writer.function(&format!("{name}_{}_{number}", VERBS[number % VERBS.len()]));
    }
    writer.text
}

struct Writer {
    text: String,
    state: u64,
}

impl Writer {
    /// Xorshift.
    fn below(&mut self, limit: usize) -> usize {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        (self.state % limit as u64) as usize
    }

    /// Most functions are short and a few are very long, as in real code.
    fn function(&mut self, name: &str) {
        let variables = 10 + self.below(40) + 260 / (1 + self.below(40));
        self.text += &format!("fn {name}(v0) {{\n");
        for variable in 1..variables {
            self.text += &format!("    let v{variable} = ");
            self.expression(variable, 3);
            self.text += ";\n";
        }
        self.text += &format!("    return v{};\n}}\n", variables - 1);
    }

    fn expression(&mut self, variables: usize, depth: u32) {
        if depth > 0 && self.below(5) > 0 {
            self.text.push('(');
            self.expression(variables, depth - 1);
            let operator = [" + ", " - ", " * ", " % "][self.below(4)];
            self.text += operator;
            self.expression(variables, depth - 1);
            self.text.push(')');
        } else if self.below(3) == 0 {
            let number = self.below(10);
            self.text += &number.to_string();
        } else {
            let variable = variables - 1 - self.below(variables.min(8));
            self.text += &format!("v{variable}");
        }
    }
}
