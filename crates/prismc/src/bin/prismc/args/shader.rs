//! The options of every command that reads shaders.

use std::path::PathBuf;

use clap::Args;
use prismc::Options;

use crate::Failure;

#[derive(Args, Debug, Default, PartialEq)]
#[command(next_help_heading = "Shader options")]
pub struct ShaderArgs {
    /// Define a GLSL macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search a folder for GLSL includes
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// The stage (vert, frag, comp, ...) of GLSL whose name does not tell it, or of the entry points to take
    #[arg(long)]
    stage: Option<String>,
    /// Take only the entry point of this name
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a specialization constant, a WGSL override by id or name, or a Direct3D 9 register such as i0 or b1
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_assignment)]
    spec: Vec<(String, String)>,
    /// Compile NAME.vert and NAME.frag as one program: drop unread varyings, and fold constant ones
    #[arg(long)]
    link: bool,
    /// The lanes in a subgroup, such as 32 or 64 [default: the target's choice]
    #[arg(long, visible_alias = "simd", value_name = "LANES")]
    pub subgroup_size: Option<u32>,
    /// Turn off a pass (see `prismc passes`), or all of them with `optimization`
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable: Vec<String>,
    /// Use none of the freedoms that Vulkan gives floats, such as regrouping and fusing
    #[arg(long)]
    exact_floats: bool,
    /// Change a limit: size, entry-points, nesting, inlining, unrolling or steps
    #[arg(long = "limit", value_name = "NAME=N", value_delimiter = ',')]
    limits: Vec<String>,
    /// Print the IR to standard error each time a pass has run
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
}

impl ShaderArgs {
    pub fn options(&self) -> Result<Options, Failure> {
        let usage = |error: prismc::Error| Failure::Usage(error.to_string());
        let mut options = Options::new().verify(std::env::var_os("PRISMC_VERIFY").is_some());
        options = options.exact_floats(self.exact_floats).link(self.link);
        options = self.defines.iter().fold(options, Options::define);
        options = self.include_dirs.iter().fold(options, Options::include_dir);
        options = self.entry.iter().fold(options, Options::entry);
        options = self.subgroup_size.into_iter().fold(options, Options::subgroup_size);
        options = self.spec.iter().fold(options, |options, (id, value)| options.specialize(id, value));
        options = self.stage.iter().try_fold(options, |options, stage| options.stage(stage)).map_err(usage)?;
        options = self.disable.iter().try_fold(options, |options, pass| options.disable(pass)).map_err(usage)?;
        options = self.limits.iter().try_fold(options, |options, limit| options.set("limit", limit)).map_err(usage)?;
        for pass in &self.print_after {
            let name = pass.clone();
            let print = move |ir: &str| crate::output::note(format_args!("# after {name}\n{ir}"));
            options = options.after_pass(pass, print).map_err(usage)?;
        }
        Ok(options)
    }

    /// Whether compiling prints, so that shaders must be compiled one at a time to keep their order.
    pub fn prints(&self) -> bool {
        !self.print_after.is_empty()
    }
}

fn parse_assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((id, value)) if !id.is_empty() && !value.is_empty() => Ok((id.to_owned(), value.to_owned())),
        _ => Err("expected ID=VALUE, such as 0=64".to_owned()),
    }
}
