//! What a driver must put in the registers before a program runs, and what it finds there afterwards.

use std::fmt;

use prismc_workload::Slot;

/// The memory that a uniform comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    Push,
    Uniform(Slot),
}

/// What one channel of a constant register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// The bits of a float.
    Number(u32),
    /// The word at a byte offset. The driver converts an integer to a float.
    Uniform {
        buffer: Buffer,
        offset: u32,
        is_integer: bool,
    },
    /// What takes an axis from normalized device coordinates to the window's.
    ViewportScale(u8),
    ViewportOffset(u8),
}

pub type ConstantRegister = [Option<Constant>; 4];

/// A vertex attribute, or what the rasterizer writes to a temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Input {
    Location(u8),
    /// The interpolated position in clip space.
    Position,
    /// Its w alone, in the alpha channel.
    PositionW,
    /// In the red channel, 1 for a back face and 0 for a front face.
    BackFace,
    PointCoord,
}

/// An output register of the vertex engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VertexOutput {
    Position,
    PointSize,
    Location(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    pub location: u8,
    pub channel: u8,
}

/// A varying that is in a channel which another location leaves free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guest {
    pub varying: Component,
    pub place: Component,
}

/// What is bound to a texture unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub image: Slot,
    pub sampler: Slot,
    /// The code compares the texel with a reference, as a sampler with "less or equal" and no filtering would.
    pub is_compared: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// Each with its register: an input register of the vertex engine, or a temporary of the fragment unit.
    pub inputs: Vec<(Input, u16)>,
    /// By register. A fragment program's render targets are its locations.
    pub outputs: Vec<VertexOutput>,
    pub guests: Vec<Guest>,
    /// By register.
    pub constants: Vec<ConstantRegister>,
    /// By unit.
    pub textures: Vec<Texture>,
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axis_name = |axis: u8| char::from(b'x' + axis);
        match *self {
            Self::Number(bits) => write!(f, "{:?}", f32::from_bits(bits)),
            Self::Uniform { buffer, offset, is_integer } => {
                f.write_str(if is_integer { "int " } else { "" })?;
                match buffer {
                    Buffer::Push => write!(f, "push+{offset}"),
                    Buffer::Uniform(slot) => write!(f, "{slot}+{offset}"),
                }
            }
            Self::ViewportScale(axis) => write!(f, "viewport scale {}", axis_name(axis)),
            Self::ViewportOffset(axis) => write!(f, "viewport offset {}", axis_name(axis)),
        }
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "location {}.{}", self.location, char::from(b"xyzw"[usize::from(self.channel)]))
    }
}

impl Interface {
    /// The varying that is in a channel of a location's register.
    pub(crate) fn varying_at(&self, location: u8, channel: u8) -> Component {
        let place = Component { location, channel };
        self.guests.iter().find(|guest| guest.place == place).map_or(place, |guest| guest.varying)
    }

    /// As comments of a listing. Input registers have the letter `input_file`.
    pub(crate) fn describe(&self, input_file: char) -> String {
        let inputs = self.inputs.iter().map(|&(input, register)| {
            let name = match input {
                Input::Location(location) => &format!("location {location}"),
                Input::Position => "position",
                Input::PositionW => "position w",
                Input::BackFace => "back face",
                Input::PointCoord => "point coordinates",
            };
            format!("; {input_file}{register} = {name}\n")
        });
        let outputs = self.outputs.iter().enumerate().map(|(register, output)| match output {
            VertexOutput::Position => format!("; o{register} = position\n"),
            VertexOutput::PointSize => format!("; o{register} = point size\n"),
            VertexOutput::Location(location) => format!("; o{register} = location {location}\n"),
        });
        let guests = self.guests.iter().map(|Guest { varying, place }| format!("; {varying} is in {place}\n"));
        let constants = self.constants.iter().enumerate().map(|(register, channels)| {
            let channels = channels.map(|channel| channel.map_or("_".into(), |constant| constant.to_string()));
            format!("; c{register} = {}\n", channels.join(", "))
        });
        let textures =
            self.textures.iter().enumerate().map(|(unit, Texture { image, sampler, .. })| {
                format!("; t{unit} = image {image}, sampler {sampler}\n")
            });
        inputs.chain(outputs).chain(guests).chain(constants).chain(textures).collect()
    }
}
