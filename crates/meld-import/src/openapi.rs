//! OpenAPI 3: each operation is a tool.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::error::{Error, abridged};
use crate::schema::{Schemas, Steps, items};
use crate::tool::{Tool, Tools, sha256};

const METHODS: [&str; 9] = ["get", "head", "post", "put", "patch", "delete", "options", "trace", "query"];
const MAX_REFERENCES_IN_A_ROW: usize = 32;

pub(crate) fn read(document: &Value) -> Result<Tools, Error> {
    // In YAML, an unquoted `3.1` is a number.
    if !document["openapi"].to_string().trim_start_matches('"').starts_with("3.") {
        return Err(Error::input("only OpenAPI 3 can be read; convert the document to that version first"));
    }
    let steps = Steps::default();
    let mut reader = Reader { schemas: Schemas { root: document, steps: &steps }, hashed: HashMap::new() };
    let mut tools = Tools::default();
    let paths = document["paths"].as_object().into_iter().flatten();
    for (path, item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
        let item = reader.follow(item)?;
        let usual = METHODS.iter().filter_map(|&method| Some((method.to_uppercase(), item.get(method)?)));
        let others = item["additionalOperations"].as_object().into_iter().flatten();
        for (method, operation) in usual.chain(others.map(|(method, operation)| (method.clone(), operation)))
        {
            tools.add(reader.tool(&method, path, item, operation)?)?;
        }
    }
    tools.finish()
}

/// One part of the document, without what it refers to.
struct Hashed<'a> {
    sha256: String,
    references: Vec<&'a str>,
}

struct Reader<'a> {
    schemas: Schemas<'a>,
    /// By the part's address. Many operations share their schemas.
    hashed: HashMap<*const Value, Hashed<'a>>,
}

impl<'a> Reader<'a> {
    /// The path item, parameter or body that `value` stands for.
    fn follow(&self, mut value: &'a Value) -> Result<&'a Value, Error> {
        for _ in 0..=MAX_REFERENCES_IN_A_ROW {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            self.schemas.steps.take_text(reference)?;
            value = self.schemas.target(reference).ok_or_else(|| {
                let fault = if reference.starts_with('#') {
                    "leads nowhere"
                } else {
                    "leads out of the document; bundle the document into one file first"
                };
                Error::input(format!("the reference `{}` {fault}", abridged(reference, 100)))
            })?;
        }
        Err(Error::input(format!(
            "it has a circle of references, or over {MAX_REFERENCES_IN_A_ROW} in a row"
        )))
    }

    fn tool(
        &mut self,
        method: &str,
        path: &str,
        item: &'a Value,
        operation: &'a Value,
    ) -> Result<Tool, Error> {
        let route = format!("{method} {path}");
        if !operation.is_object() {
            return Err(Error::input(format!("the operation `{}` is not a map", abridged(&route, 100))));
        }
        let texts = ["summary", "description"].into_iter().filter_map(|key| operation[key].as_str());
        let mut tool = Tool {
            name: operation["operationId"].as_str().unwrap_or(&route).to_owned(),
            description: texts.collect::<Vec<_>>().join("\n"),
            is_read_only: matches!(method, "GET" | "HEAD"),
            ..Tool::default()
        };
        self.schemas.steps.take_text(&tool.description)?;
        self.schemas.steps.take_text(&tool.name)?;
        let inputs = [&item["parameters"], &operation["parameters"], &operation["requestBody"]];
        tool.sha256 = self.digest(route, inputs)?;

        let (required, optional): (Vec<_>, Vec<_>) =
            self.parameters(item, operation)?.into_iter().partition(|it| it["required"] == true);
        required.into_iter().try_for_each(|parameter| self.add_parameter(parameter, &mut tool))?;
        if let Some(schema) = schema_in(self.follow(&operation["requestBody"])?)
            && !self.schemas.add_properties(schema, &mut tool)?
        {
            self.schemas.add_parameter("body", &[schema], &mut tool)?;
        }
        optional.into_iter().try_for_each(|parameter| self.add_parameter(parameter, &mut tool))?;
        Ok(tool)
    }

    /// Those of the path, then those of the operation, which replace any of the same name and place.
    fn parameters(&self, item: &'a Value, operation: &'a Value) -> Result<Vec<&'a Value>, Error> {
        let (mut parameters, mut places) = (Vec::new(), HashMap::new());
        for parameter in items(&item["parameters"]).iter().chain(items(&operation["parameters"])) {
            let parameter = self.follow(parameter)?;
            let name = parameter["name"].as_str();
            self.schemas.steps.take_text(name.unwrap_or_default())?;
            let place = *places.entry((name, parameter["in"].as_str())).or_insert(parameters.len());
            match parameters.get_mut(place) {
                Some(earlier) => *earlier = parameter,
                None => parameters.push(parameter),
            }
        }
        Ok(parameters)
    }

    fn add_parameter(&self, parameter: &'a Value, tool: &mut Tool) -> Result<(), Error> {
        let Some(name) = parameter["name"].as_str() else {
            return Err(Error::input(format!(
                "a parameter of `{}` has no `name`",
                abridged(&tool.name, 100)
            )));
        };
        self.schemas.add_parameter(name, parameter.get("schema").or(schema_in(parameter)).as_slice(), tool)
    }

    /// A digest of an operation's `inputs`, and of all that they refer to.
    fn digest(&mut self, route: String, inputs: [&'a Value; 3]) -> Result<String, Error> {
        let (mut text, mut pending) = (route, Vec::new());
        for input in inputs {
            let hashed = self.hash(input)?;
            text.push_str(&hashed.sha256);
            pending.extend(hashed.references.iter().copied());
        }
        let mut reached = BTreeMap::new();
        while let Some(reference) = pending.pop() {
            self.schemas.steps.take_text(reference)?;
            if !reached.contains_key(reference)
                && let Some(target) = self.schemas.target(reference)
            {
                let hashed = self.hash(target)?;
                reached.insert(reference, hashed.sha256.clone());
                pending.extend(hashed.references.iter().copied());
            }
        }
        text.extend(reached.into_values());
        Ok(sha256(&text))
    }

    fn hash(&mut self, part: &'a Value) -> Result<&Hashed<'a>, Error> {
        let mut work = 0;
        let hashed = self.hashed.entry(part).or_insert_with(|| {
            let text = part.to_string();
            work = text.len() / 32;
            Hashed { sha256: sha256(&text), references: references_in(part) }
        });
        self.schemas.steps.take(work)?;
        Ok(hashed)
    }
}

/// The schema of a body: that for JSON, if there are several.
fn schema_in(body: &Value) -> Option<&Value> {
    let content = body["content"].as_object()?;
    let (_, media) = content.iter().find(|(name, _)| name.contains("json")).or(content.iter().next())?;
    Some(&media["schema"])
}

fn references_in(part: &Value) -> Vec<&str> {
    let (mut references, mut pending) = (Vec::new(), vec![part]);
    while let Some(value) = pending.pop() {
        references.extend(value["$ref"].as_str());
        pending.extend(items(value));
        pending.extend(value.as_object().into_iter().flat_map(|map| map.values()));
    }
    references.sort_unstable();
    references.dedup();
    references
}
