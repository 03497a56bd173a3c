//! Joins a template's parts, keeping the text around whatever is unknown.

use smallvec::{SmallVec, smallvec};

use super::limits::check_weight;
use super::operators::truth;
use super::{EvalError, Evaluator, Result, access};
use crate::syntax::{Iteration, Part};
use crate::value::{Cause, Known, MAX_OPTIONS, Pattern, Type, Value};

/// The text so far: one pattern for each way that unknown conditions can go.
struct Joined {
    ways: SmallVec<[Pattern; 1]>,
    choice: Option<Cause>,
    sensitive: bool,
    weight: u64,
}

impl Joined {
    fn new() -> Joined {
        Joined { ways: smallvec![Pattern::default()], choice: None, sensitive: false, weight: 0 }
    }

    /// Returns how many bytes that wrote.
    fn push_text(&mut self, text: &str) -> Result<u64> {
        let written = self.grow(text.len() as u64)?;
        self.ways.iter_mut().for_each(|way| way.push_text(text));
        Ok(written)
    }

    fn grow(&mut self, bytes: u64) -> Result<u64> {
        self.weight += bytes;
        check_weight(self.weight * self.ways.len() as u64)?;
        Ok(bytes * self.ways.len() as u64)
    }

    fn push(&mut self, value: &Value) -> Result<u64> {
        self.sensitive |= value.is_sensitive();
        let value = value.unmarked();
        if let Some(text) = value.as_str() {
            return self.push_text(text);
        }
        let mut endings: Vec<Pattern> =
            value.options().iter().filter_map(Value::to_pattern).collect();
        if endings.is_empty() {
            return Err(EvalError::invalid(format!(
                "a {} value cannot be part of a string",
                value.kind_name()
            )));
        }
        if let Some(unknown) =
            value.as_unknown().filter(|unknown| matches!(unknown.known, Known::OneOf(_)))
        {
            if endings.len() * self.ways.len() > MAX_OPTIONS {
                endings = vec![Pattern::hole(unknown.cause.clone())];
            } else {
                self.choice.get_or_insert_with(|| unknown.cause.clone());
            }
        }
        let written = self.grow(value.weight())?;
        if let [ending] = &endings[..] {
            self.ways.iter_mut().for_each(|way| way.append(ending));
            return Ok(written);
        }
        let continued = |way: &Pattern, ending: &Pattern| {
            let mut way = way.clone();
            way.append(ending);
            way
        };
        self.ways = self
            .ways
            .iter()
            .flat_map(|way| endings.iter().map(move |end| continued(way, end)))
            .collect();
        Ok(self.weight * self.ways.len() as u64)
    }

    fn finish(mut self) -> Value {
        let value = match self.choice {
            Some(cause) => Value::one_of(cause, self.ways.into_iter().map(Pattern::into_value)),
            None => self.ways.swap_remove(0).into_value(),
        };
        value.sensitive_if(self.sensitive)
    }
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[Part]) -> Result<Value> {
        let mut joined = Joined::new();
        self.join(parts, &mut joined)?;
        Ok(joined.finish())
    }

    fn join(&mut self, parts: &[Part], joined: &mut Joined) -> Result<()> {
        for part in parts {
            let written = match part {
                Part::Text(text) => joined.push_text(text)?,
                Part::Interpolation(expr) => joined.push(&self.evaluate_part(expr)?)?,
                Part::If { condition, then, otherwise } => {
                    let condition = self.evaluate(condition)?;
                    joined.sensitive |= condition.is_sensitive();
                    match truth(&condition)? {
                        Ok(holds) => {
                            self.join(if holds { then } else { otherwise }, joined).map(|()| 0)?
                        }
                        Err(cause) => joined.push(&self.either_text(cause, [then, otherwise])?)?,
                    }
                }
                Part::For(iteration, body) => self.join_each(iteration, body, joined)?,
            };
            self.scope.budget().spend(1 + written / 16)?;
        }
        Ok(())
    }

    fn either_text(&mut self, cause: Cause, branches: [&[Part]; 2]) -> Result<Value> {
        let texts = branches.map(|branch| self.template(branch)).into_iter();
        let working = texts.filter(|text| !text.as_ref().is_err_and(EvalError::is_invalid));
        Ok(Value::one_of(cause, working.collect::<Result<Vec<_>>>()?))
    }

    fn join_each(
        &mut self,
        iteration: &Iteration,
        body: &[Part],
        joined: &mut Joined,
    ) -> Result<u64> {
        let collection = self.evaluate(&iteration.collection)?;
        joined.sensitive |= collection.is_sensitive();
        if let Some(unknown) = collection.unmarked().as_unknown() {
            return joined.push(&unknown.derived(Type::String));
        }
        let entries = access::entries(collection.unmarked());
        for entry in entries.ok_or_else(|| super::iteration::not_iterable(&collection))? {
            self.with_entry(iteration, entry, |evaluator| evaluator.join(body, joined))?;
        }
        Ok(0)
    }
}
