//! Reading an instruction's modifiers, and naming what the simulator lacks.

use ptx::{Instruction, Type};

use super::{Decoder, Result};

/// Families of valid instructions that are refused, with their opcodes.
const REFUSED_OPCODES: [(&str, &str); 6] = [
    ("this tensor-core instruction is", "wgmma tcgen05 movmatrix"),
    ("textures and surfaces are", "tex tld4 txq istypep suld sust sured suq"),
    ("asynchronous barriers and tensor maps are", "mbarrier tensormap"),
    ("clusters are", "mapa getctarank clusterlaunchcontrol"),
    (
        "video instructions are",
        "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 \
         vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4",
    ),
    (
        "this instruction is",
        "elect griddepcontrol setmaxnreg multimem createpolicy applypriority discard",
    ),
];

/// Valid modifiers that are refused.
const REFUSED_MODIFIERS: &str = "b128 e2m1x2 e2m3x2 e3m2x2 \
    ue8m0x2 e4m3x4 e5m2x4 e2m1x4 e2m3x4 e3m2x4 rs bulk mbarrier oob shared::cluster mmio \
    L2::cache_hint unified sp sp::ordered_metadata block_scale s4 u4 b1 e4m3 e5m2 e3m2 e2m3 e2m1 \
    m16n16 m8n16 m16n8";

/// Modifiers that NVIDIA's assembler takes any number of times.
const REPEATABLE: &str = "uni sync cc sat satfinite relu approx NaN shiftamt";

pub(super) fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

impl Decoder<'_> {
    /// Explains a failure to decode, if the instruction is valid but not simulated.
    pub(super) fn refuse_by_name(&self) -> Result {
        let Instruction { opcode, modifiers, .. } = self.instruction;
        if let Some((family, _)) = REFUSED_OPCODES.iter().find(|(_, list)| lists(list, opcode)) {
            return Err(self.unsupported(family));
        }
        let is_async = |name: &&String| *name == "async" && lists("st red", opcode);
        let refused = || modifiers.iter().find(|name| lists(REFUSED_MODIFIERS, name));
        let name = modifiers.iter().find(is_async).or_else(refused);
        name.map_or(Ok(()), |name| Err(self.unsupported(format_args!("`.{name}` is"))))
    }

    pub(super) fn no_modifiers_left(&self) -> Result {
        match self.modifiers.first() {
            Some(name) => Err(self.malformed(format_args!("`.{name}` is not allowed here"))),
            None => Ok(()),
        }
    }

    /// Takes this modifier, if it is there.
    pub(super) fn take(&mut self, name: &str) -> bool {
        self.pick(&[(name, ())]).is_some()
    }

    /// Takes the first modifier that is one of `choices`.
    pub(super) fn pick<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let (index, value) = self.modifiers.iter().enumerate().find_map(|(index, modifier)| {
            choices.iter().find(|(name, _)| name == modifier).map(|&(_, value)| (index, value))
        })?;
        let name = self.modifiers.remove(index);
        self.modifiers.retain(|&other| other != name || !lists(REPEATABLE, name));
        Some(value)
    }

    /// As [`Decoder::pick`], where one must be there.
    pub(super) fn require<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.pick(choices).ok_or_else(|| self.missing(choices.iter().map(|(name, _)| *name)))
    }

    /// Takes one of these modifiers, which must be there, and gives its name.
    pub(super) fn one_of<'n>(&mut self, names: &[&'n str]) -> Result<&'n str> {
        self.require(&Vec::from_iter(names.iter().map(|&name| (name, name))))
    }

    /// Takes at most one of these modifiers, which change nothing in a simulation.
    pub(super) fn ignore(&mut self, names: &[&str]) {
        names.iter().any(|name| self.take(name));
    }

    /// Takes the first type, which must be one of `allowed`.
    pub(super) fn ty(&mut self, allowed: &[Type]) -> Result<Type> {
        let found = self.modifiers.iter().find_map(|name| Type::from_name(name));
        match found.filter(|ty| allowed.contains(ty)) {
            Some(ty) if self.take(ty.name()) => Ok(ty),
            _ => Err(self.missing(allowed.iter().map(|ty| ty.name()))),
        }
    }

    fn missing<'n>(&self, names: impl Iterator<Item = &'n str>) -> ptx::Error {
        let names: Vec<_> = names.map(|name| format!(".{name}")).collect();
        self.malformed(format_args!("it needs one of {}", names.join(", ")))
    }
}
