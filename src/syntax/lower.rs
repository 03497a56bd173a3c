//! From hcl-edit's tree to ours. Literals are read back from the source by span, because hcl-edit
//! rounds long numbers, misreads some templates, and may have been given mended text.

use hcl_edit::Span as _;
use hcl_edit::expr::{self as hcl, Expression, ObjectKey, TraversalOperator};
use hcl_edit::template::{Directive, Element};
use hcl_edit::{Decorated, Ident};

use super::error::{CORRECT_IT, Result, invalid};
use super::lexer::{Lexer, MAX_NESTING, too_deep};
use super::mend::number_length;
use super::{Expr, ExprKind, ForExpr, Iteration, Part, Span, Step, template};
use crate::value::{Number, Value};

pub struct Lowering<'a> {
    pub text: &'a str,
    /// Added to the tree's offsets, with wrapping, to give offsets into `text`.
    pub offset: usize,
}

type Literals = std::vec::IntoIter<String>;

impl Lowering<'_> {
    fn span(&self, range: Option<std::ops::Range<usize>>) -> Span {
        range.map_or_else(Span::default, |range| {
            Span::new(range.start.wrapping_add(self.offset), range.end.wrapping_add(self.offset))
        })
    }

    fn rest(&self, at: usize) -> &str {
        self.text.get(at..).unwrap_or_default()
    }

    pub fn expression(&self, tree: &Expression) -> Result<Expr> {
        let mut span = self.span(tree.span());
        let kind = match tree {
            Expression::Null(_) => ExprKind::Literal(Value::NULL),
            Expression::Bool(flag) => ExprKind::Literal(Value::Bool(*flag.value())),
            Expression::Number(_) => return self.number(span),
            Expression::String(_) => self.template(&[], span)?,
            Expression::StringTemplate(elements) => {
                self.template(&elements.iter().collect::<Vec<_>>(), span)?
            }
            Expression::HeredocTemplate(heredoc) => {
                self.template(&heredoc.template.iter().collect::<Vec<_>>(), span)?
            }
            Expression::Array(items) if self.rest(span.start()).starts_with('{') => {
                self.mended_object(items)?
            }
            Expression::Array(items) => ExprKind::Tuple(self.all(items.iter())?),
            Expression::Object(object) => self.object(object)?,
            Expression::Parenthesis(inner) => self.expression(inner.inner())?.kind,
            Expression::Variable(name) => {
                ExprKind::Reference(name.as_str().into(), Default::default())
            }
            Expression::Conditional(choice) => ExprKind::Conditional(Box::new([
                self.expression(&choice.cond_expr)?,
                self.expression(&choice.true_expr)?,
                self.expression(&choice.false_expr)?,
            ])),
            Expression::FuncCall(call) => self.call(call)?,
            Expression::Traversal(traversal) => self.traversal(traversal)?,
            Expression::UnaryOp(unary) => {
                ExprKind::Unary(*unary.operator.value(), Box::new(self.expression(&unary.expr)?))
            }
            Expression::BinaryOp(binary) => {
                let operands =
                    [self.expression(&binary.lhs_expr)?, self.expression(&binary.rhs_expr)?];
                // Only the outermost operation of a chain has a span.
                span = Span::new(operands[0].span.start(), operands[1].span.end());
                ExprKind::Binary(*binary.operator.value(), Box::new(operands))
            }
            Expression::ForExpr(each) => self.for_expression(each)?,
        };
        Ok(Expr { span, kind })
    }

    fn all<'t>(&self, trees: impl Iterator<Item = &'t Expression>) -> Result<Vec<Expr>> {
        trees.map(|tree| self.expression(tree)).collect()
    }

    /// The text of the number that starts at `at`.
    fn digits(&self, at: usize) -> &str {
        &self.rest(at)[..number_length(self.rest(at).as_bytes())]
    }

    fn number(&self, span: Span) -> Result<Expr> {
        // hcl-edit folds a minus into the number.
        let negative = self.rest(span.start()).starts_with('-');
        let mut lexer = Lexer::new(self.text.as_bytes(), span.start() + usize::from(negative), ());
        lexer.blanks(true)?;
        let digits = self.digits(lexer.at);
        let number = Number::parse(digits).ok_or_else(|| {
            invalid(lexer.at, "this is not a number, or has over 5,000 digits", CORRECT_IT)
        })?;
        let kind = ExprKind::Literal(if negative { number.negated() } else { number }.into());
        Ok(Expr { span: Span::new(span.start(), lexer.at + digits.len()), kind })
    }

    fn call(&self, call: &hcl::FuncCall) -> Result<ExprKind> {
        let parts: Vec<&str> =
            call.name.namespace.iter().chain([&call.name.name]).map(|part| part.as_str()).collect();
        let name = match parts[..] {
            [name] | ["core", name] => name.into(),
            _ => parts.join("::").into(),
        };
        Ok(ExprKind::Call {
            name,
            arguments: self.all(call.args.iter())?,
            expand_last: call.args.expand_final(),
        })
    }

    fn object(&self, object: &hcl::Object) -> Result<ExprKind> {
        let entries = object.iter().enumerate().map(|(index, (key, value))| {
            let key = match key {
                ObjectKey::Ident(name) if index == 0 && name.as_str() == "for" => {
                    let at = self.span(name.span()).start();
                    return Err(invalid(
                        at,
                        "a first key named `for` starts a for expression",
                        "put it in quotes",
                    ));
                }
                ObjectKey::Ident(name) => Expr {
                    span: self.span(name.span()),
                    kind: ExprKind::Literal(Value::string(name.as_str())),
                },
                ObjectKey::Expression(tree) => self.key(tree)?,
            };
            Ok((key, self.expression(value.expr())?))
        });
        Ok(ExprKind::Object(entries.collect::<Result<_>>()?))
    }

    fn mended_object(&self, items: &hcl::Array) -> Result<ExprKind> {
        let (mut items, mut entries) = (items.iter(), Vec::new());
        while let Some(key) = items.next() {
            let key = self.key(key)?;
            let value = items
                .next()
                .ok_or_else(|| invalid(key.span.end(), "expected a value", CORRECT_IT))?;
            entries.push((key, self.expression(value)?));
        }
        Ok(ExprKind::Object(entries))
    }

    /// A bare word is the key's name, even `null`.
    fn key(&self, tree: &Expression) -> Result<Expr> {
        let mut key = self.expression(tree)?;
        let written = self.text.get(key.span.range()).unwrap_or_default();
        match tree {
            Expression::Variable(_) | Expression::Null(_) | Expression::Bool(_) => {
                key.kind = ExprKind::Literal(Value::string(written));
            }
            Expression::Traversal(_) if !written.starts_with('(') && is_static(&key.kind) => {
                key.kind = ExprKind::DottedKey;
            }
            _ => {}
        }
        Ok(key)
    }

    fn traversal(&self, traversal: &hcl::Traversal) -> Result<ExprKind> {
        let from = self.expression(&traversal.expr)?;
        // To hcl-edit, the end of `1.e3` is an attribute.
        let inside_number = |operator: &&Decorated<TraversalOperator>| {
            self.span(operator.span()).start() < from.span.end()
        };
        let operators: Vec<_> = traversal.operators.iter().skip_while(inside_number).collect();
        let steps = self.steps(&operators, 0)?;
        Ok(match from.kind {
            kind if steps.is_empty() => kind,
            ExprKind::Reference(name, earlier) if earlier.is_empty() => {
                ExprKind::Reference(name, steps.into())
            }
            kind => ExprKind::Traversal(Box::new(Expr { span: from.span, kind }), steps),
        })
    }

    fn steps(
        &self,
        mut operators: &[&Decorated<TraversalOperator>],
        depth: usize,
    ) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        while let [operator, rest @ ..] = operators {
            operators = rest;
            let span = self.span(operator.span());
            steps.push(match operator.value() {
                TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().into()),
                TraversalOperator::Index(index) => Step::Index(self.expression(index)?.into()),
                TraversalOperator::LegacyIndex(_) => {
                    let digits = self.digits(
                        self.text[..span.end()]
                            .trim_end_matches(|c: char| c.is_ascii_digit())
                            .len(),
                    );
                    let number = digits.parse::<i64>().map_err(|_| {
                        invalid(
                            span.start(),
                            "indices after a dot cannot be chained",
                            "write them as [0][1]",
                        )
                    })?;
                    Step::Index(Expr { span, kind: ExprKind::Literal(Value::int(number)) }.into())
                }
                _ if depth >= MAX_NESTING => return Err(too_deep(span.start())),
                splat => {
                    // `.*` reaches over the dotted steps behind it, and `[*]` over all of them.
                    let is_dotted = |operator: &&&Decorated<TraversalOperator>| {
                        matches!(
                            operator.value(),
                            TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
                        )
                    };
                    let reach = match splat {
                        TraversalOperator::AttrSplat(_) => {
                            rest.iter().take_while(is_dotted).count()
                        }
                        _ => rest.len(),
                    };
                    operators = &rest[reach..];
                    Step::Splat(self.steps(&rest[..reach], depth + 1)?)
                }
            });
        }
        Ok(steps)
    }

    fn for_expression(&self, each: &hcl::ForExpr) -> Result<ExprKind> {
        let optional =
            |tree: Option<&Expression>| tree.map(|tree| self.expression(tree)).transpose();
        let intro = &each.intro;
        Ok(ExprKind::For(Box::new(ForExpr {
            iteration: self.iteration(
                intro.key_var.as_ref(),
                &intro.value_var,
                &intro.collection_expr,
            )?,
            key: optional(each.key_expr.as_ref())?,
            value: self.expression(&each.value_expr)?,
            condition: optional(each.cond.as_ref().map(|condition| &condition.expr))?,
            groups: each.grouping,
        })))
    }

    fn iteration(
        &self,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        collection: &Expression,
    ) -> Result<Iteration> {
        Ok(Iteration {
            key_name: key.map(|name| name.as_str().into()),
            value_name: value.as_str().into(),
            collection: self.expression(collection)?,
        })
    }

    fn template(&self, elements: &[&Element], span: Span) -> Result<ExprKind> {
        self.joined(elements, template::literals(self.text, span.start())?)
    }

    pub fn bare_template(&self, tree: &Expression, span: Span) -> Result<Expr> {
        let elements = match tree {
            Expression::StringTemplate(elements) => elements.iter().collect(),
            _ => Vec::new(),
        };
        Ok(Expr { span, kind: self.joined(&elements, template::bare_literals(self.text)?)? })
    }

    fn joined(&self, elements: &[&Element], literals: template::Literals) -> Result<ExprKind> {
        let parts = self.parts(elements.iter().copied(), &mut literals.texts.into_iter())?;
        Ok(ExprKind::of_parts(parts, literals.none_written))
    }

    /// Takes the literal before the first control, and one after each control.
    fn parts<'t>(
        &self,
        elements: impl Iterator<Item = &'t Element>,
        literals: &mut Literals,
    ) -> Result<Vec<Part>> {
        let next_text = |literals: &mut Literals| {
            literals.next().filter(|text| !text.is_empty()).map(|text| Part::Text(text.into()))
        };
        let mut parts = Vec::from_iter(next_text(literals));
        for element in elements {
            parts.push(match element {
                Element::Literal(_) => continue,
                Element::Interpolation(inner) => Part::Interpolation(self.expression(&inner.expr)?),
                Element::Directive(directive) => self.directive(directive, literals)?,
            });
            parts.extend(next_text(literals));
        }
        Ok(parts)
    }

    fn directive(&self, directive: &Directive, literals: &mut Literals) -> Result<Part> {
        Ok(match directive {
            Directive::If(choice) => Part::If {
                condition: self.expression(&choice.if_expr.cond_expr)?.into(),
                then: self.parts(choice.if_expr.template.iter(), literals)?,
                otherwise: match &choice.else_expr {
                    Some(otherwise) => self.parts(otherwise.template.iter(), literals)?,
                    None => Vec::new(),
                },
            },
            Directive::For(each) => {
                let head = &each.for_expr;
                let iteration =
                    self.iteration(head.key_var.as_ref(), &head.value_var, &head.collection_expr)?;
                Part::For(iteration.into(), self.parts(head.template.iter(), literals)?)
            }
        })
    }
}

/// A reference with only names and literal indexes.
fn is_static(kind: &ExprKind) -> bool {
    let is_fixed = |step: &Step| match step {
        Step::Attribute(_) => true,
        Step::Index(index) => matches!(index.kind, ExprKind::Literal(_)),
        Step::Splat(_) => false,
    };
    matches!(kind, ExprKind::Reference(_, steps) if steps.iter().all(is_fixed))
}
