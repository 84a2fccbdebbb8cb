package simulation

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"updraft/infra/sandbox"
)

// ec2Kind is how EC2 spells a type.
type ec2Kind struct{ typeName, prefix, noun, element string }

func ec2Kinds() []ec2Kind {
	return []ec2Kind{{gatewayType, "igw", "InternetGateway", "internetGateway"}, {routeTableType, "rtb", "RouteTable", "routeTable"}}
}

func (a *account) ec2(c *sandbox.Call) *sandbox.Response {
	form := c.Form()
	for _, kind := range ec2Kinds() {
		id := cmp.Or(form.Get(kind.noun+"Id"), form.Get(kind.noun+"Id.1"), form.Get("ResourceId.1"))
		if !strings.Contains(c.Operation, kind.noun) && !strings.HasPrefix(id, kind.prefix) {
			continue
		}
		found := a.find(id)
		switch {
		case id != "" && found == nil:
			return c.Fail(http.StatusBadRequest, "Invalid"+kind.noun+"ID.NotFound", "The ID '"+id+"' does not exist")
		case c.Operation == "Create"+kind.noun:
			return c.Result(element(kind.element, kind.describe(a.create(kind, form, callerOf(c).stack()))))
		case c.Operation == "Describe"+kind.noun+"s" && found != nil:
			return c.Result(element(kind.element+"Set", element("item", kind.describe(found))))
		case c.Operation == "Describe"+kind.noun+"s":
			return c.Result(element(kind.element+"Set", a.search(kind, form)))
		case c.Operation == "Delete"+kind.noun:
			a.remove(found)
		case c.Operation == "CreateTags":
			maps.Copy(found.tags, tagsIn(form, "Tag"))
		case c.Operation == "DeleteTags":
			for key := range tagsIn(form, "Tag") {
				delete(found.tags, key)
			}
		default:
			return a.unknown(c)
		}
		a.touch(found, c)
		return c.Result("<return>true</return>")
	}
	return a.unknown(c)
}

func (a *account) create(kind ec2Kind, form url.Values, stack string) *thing {
	made := a.byKey[form.Get("ClientToken")]
	if made == nil {
		made = &thing{
			typeName: kind.typeName, id: a.mint(kind.prefix), key: form.Get("ClientToken"), ownership: ownership{stack: stack},
			tags: tagsIn(form, "TagSpecification.1.Tag"), attributes: map[string]string{"vpcId": form.Get("VpcId")},
		}
		a.add(made)
	}
	return made
}

func (a *account) search(kind ec2Kind, form url.Values) string {
	var items strings.Builder
	for _, id := range slices.Sorted(maps.Keys(a.things)) {
		t := a.find(id)
		matches := t != nil && t.typeName == kind.typeName
		for i := 1; matches && form.Has(fmt.Sprintf("Filter.%d.Name", i)); i++ {
			key, byTag := strings.CutPrefix(form.Get(fmt.Sprintf("Filter.%d.Name", i)), "tag:")
			if !byTag {
				a.violate("the account has no filter %s", key)
			}
			matches = t.tags[key] == form.Get(fmt.Sprintf("Filter.%d.Value.1", i))
		}
		if matches {
			items.WriteString(element("item", kind.describe(t)))
		}
	}
	return items.String()
}

func (k ec2Kind) describe(t *thing) string {
	var tags strings.Builder
	for _, key := range slices.Sorted(maps.Keys(t.tags)) {
		tags.WriteString(element("item", element("key", key)+element("value", html.EscapeString(t.tags[key]))))
	}
	return element(k.element+"Id", t.id) + element("vpcId", t.attributes["vpcId"]) + element("tagSet", tags.String())
}

func element(name, inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }

func tagsIn(form url.Values, prefix string) map[string]string {
	tags := map[string]string{}
	for i := 1; form.Has(fmt.Sprintf("%s.%d.Key", prefix, i)); i++ {
		tags[form.Get(fmt.Sprintf("%s.%d.Key", prefix, i))] = form.Get(fmt.Sprintf("%s.%d.Value", prefix, i))
	}
	return tags
}
