//! `curl` and `wget`.

use super::table::Invocation;
use crate::effect::{Access, Effect};
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{ANY_TEXT, join};
use crate::tracer::Tracer;

impl Tracer<'_> {
    pub(super) fn download(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step {
        let (line, folder) = (&run.line, run.line.value("into").unwrap_or_default());
        line.operands.iter().try_for_each(|url| self.fetch(&shell.view, url))?;
        line.values("config").try_for_each(|path| self.operand(shell, "read", path, false))?;
        if line.has("config") || line.has("config-text") {
            self.emit(Effect::Connect(None))?;
        }
        // Wget's `-e` can give any of its options.
        if line.values("setting").any(|setting| !setting.starts_with("robots")) {
            self.unknown_program()?;
        }
        // Without `=` a cookie is the name of a file of them.
        let mut jars = line.values("cookie").filter(|cookie| !cookie.contains('='));
        jars.try_for_each(|path| self.operand(shell, "read", path, false))?;
        // `@file` sends a file, and so do `name=@file`, `name=<file` and `name@file`.
        for value in line.values("at") {
            let (name, rest) = value.split_at(value.find(['@', '<']).unwrap_or(0));
            let is_name = name
                .trim_end_matches('=')
                .chars()
                .all(|letter| letter.is_alphanumeric() || "_-[]".contains(letter));
            match rest.strip_prefix(['@', '<']).filter(|_| is_name) {
                Some(path) => self.operand(
                    shell,
                    "read",
                    path.split(';').next().unwrap_or(path).trim_matches('"'),
                    false,
                )?,
                None if value.starts_with(ANY_TEXT) => self.emit_file(Access::Read, None)?,
                None => {}
            }
        }
        for path in line.values("output").filter(|&path| path != "-") {
            self.file(&shell.view, Access::Write, &join(if run.name == "curl" { folder } else { "" }, path))?;
        }
        if line.has("anywhere") {
            self.unpack(&shell.view, &join(folder, "."))?;
        }
        if line.has("named") || run.name == "wget" && !line.has("output") && !line.has("dry") {
            for url in line.operands.iter().map(String::as_str).chain(line.values("url")) {
                let path = url.split(['?', '#']).next().unwrap_or(url).rsplit("://").next().unwrap_or(url);
                let name = path
                    .split_once('/')
                    .and_then(|(_, path)| path.rsplit('/').next())
                    .filter(|name| !name.is_empty());
                self.file(
                    &shell.view,
                    Access::Write,
                    &join(folder, &name.unwrap_or("index.html").replace('%', "\0")),
                )?;
            }
        }
        Ok(())
    }
}
