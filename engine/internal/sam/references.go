package sam

import (
	"slices"
	"strings"

	"updraft/engine/value"
)

// parameter returns the value of a parameter that may be written into the result.
func (t *transform) parameter(name string) (any, bool) {
	switch name {
	case "AWS::Region":
		return t.in.Region, true
	case "AWS::Partition":
		return t.in.Partition, true
	}
	v, has := t.in.Parameters[name]
	return v, has && t.spend(v)
}

// fill puts in the parameters that a value names by Ref or in Fn::Sub. Other functions are not computed.
func (t *transform) fill(v any) any {
	var visit func(any) (any, bool)
	visit = func(v any) (any, bool) {
		if name := refName(v); name != "" {
			return t.parameter(name)
		}
		return rewriteSub(v, visit, func(name string) (string, bool) {
			v, _ := t.parameter(name)
			text, known := value.Text(v)
			return strings.ReplaceAll(text, "${", "${!"), known
		})
	}
	v, _ = rewrite(v, visit)
	return v
}

// lookUp is fill, and then Fn::FindInMap where its keys are known.
func (t *transform) lookUp(v any) any {
	v = t.fill(v)
	name, argument := callOf(v)
	if name != "Fn::FindInMap" || len(asList(argument)) != 3 {
		return v
	}
	found := t.in.Template["Mappings"]
	for _, key := range asList(argument) {
		text, _ := value.Text(t.lookUp(key))
		if found = asObject(found)[text]; found == nil {
			return v
		}
	}
	return found
}

// rewriteSub replaces the ${names} of a Fn::Sub that are not its own variables, and rewrites those with visit.
func rewriteSub(v any, visit func(any) (any, bool), replace func(name string) (string, bool)) (any, bool) {
	name, argument := callOf(v)
	if name != "Fn::Sub" {
		return v, false
	}
	items := itemsOf(argument)
	if len(items) == 0 || len(items) > 2 {
		return v, false
	}
	variables := asObject(items[len(items)-1])
	var out strings.Builder
	changed := false
	for rest := asString(items[0]); ; {
		before, inside, _ := strings.Cut(rest, "${")
		name, after, closed := strings.Cut(inside, "}")
		if !closed {
			out.WriteString(rest)
			break
		}
		text, replaced := replace(name)
		if _, own := variables[name]; own || !replaced {
			text = "${" + name + "}"
		} else {
			changed = true
		}
		out.WriteString(before + text)
		rest = after
	}
	switch {
	case !changed:
		return v, false
	case isString(argument):
		return sub(out.String()), true
	}
	rest, _ := rewriteInside(items[1:], visit)
	return object{"Fn::Sub": append([]any{out.String()}, asList(rest)...)}, true
}

// target returns what a dotted name refers to in the result, if that has another id.
func (t *transform) target(name string) (string, bool) {
	id, rest, _ := strings.Cut(name, ".")
	part, attribute, _ := strings.Cut(rest, ".")
	generated, has := t.aliases[id+"."+part]
	if !has {
		generated, has = t.renamed[id]
		attribute = rest
	}
	if attribute != "" {
		generated += "." + attribute
	}
	return generated, has
}

// redirect makes every reference follow the ids that the transform gave.
func (t *transform) redirect(template object) {
	var visit func(any) (any, bool)
	visit = func(v any) (any, bool) {
		switch name, argument := callOf(v); name {
		case "Ref":
			if id, moved := t.target(asString(argument)); moved && !strings.Contains(id, ".") {
				return ref(id), true
			}
		case "Fn::GetAtt":
			var parts []string
			for _, part := range itemsOf(argument) {
				parts = append(parts, asString(part))
			}
			path, moved := t.target(strings.Join(parts, "."))
			if id, attribute, dotted := strings.Cut(path, "."); moved && dotted {
				return getAtt(id, attribute), true
			}
		case "Fn::Sub":
			return rewriteSub(v, visit, func(name string) (string, bool) {
				path, moved := t.target(name)
				return "${" + path + "}", moved
			})
		}
		return v, false
	}
	for id, resource := range t.resources {
		if needs, changed := t.redirectNeeds(asObject(resource)["DependsOn"]); changed {
			t.edit(id)["DependsOn"] = needs
		}
	}
	for _, section := range []string{"Resources", "Outputs"} {
		if v, changed := rewriteInside(template[section], visit); changed {
			template[section] = v
		}
	}
}

func (t *transform) redirectNeeds(needs any) (any, bool) {
	if id, moved := t.renamed[asString(needs)]; moved {
		return id, true
	}
	out, changed := []any{}, false
	for _, need := range itemsOf(needs) {
		if id, moved := t.renamed[asString(need)]; moved {
			out, changed = append(out, id), true
		} else if ids, moved := t.replaced[asString(need)]; moved {
			out, changed = append(out, listOf(ids...)...), true
		} else {
			out = append(out, need)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(out, func(need any) bool {
		repeated := isString(need) && seen[asString(need)]
		seen[asString(need)] = true
		return repeated
	}), changed
}
