package e2e

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// sketch is a random template. Each of its resources may read or wait for one that comes before it.
type sketch []sketched

// sketched is a resource that holds one value.
type sketched struct {
	id, typeName string
	// name is fixed, unless it is "". The value is that of Ref for the resource reads, or else text.
	name, text, reads, after      string
	deletionPolicy, replacePolicy string
}

func sketchTypes() []string { return []string{aclAssociation, iotThing, namedQuery, contactList} }

// valuePath is the property that holds a resource's value.
func (r sketched) valuePath() string {
	return map[string]string{
		iotThing: "AttributePayload.Attributes.v", namedQuery: "QueryString", aclAssociation: "NetworkAclId", contactList: "Description",
	}[r.typeName]
}

func (r sketched) line() string {
	v := r.text
	if r.reads != "" {
		v = "!Ref " + r.reads
	}
	var attributes []string
	for _, pair := range [][2]string{{"DependsOn", r.after}, {"DeletionPolicy", r.deletionPolicy}, {"UpdateReplacePolicy", r.replacePolicy}} {
		if pair[1] != "" {
			attributes = append(attributes, pair[0]+": "+pair[1])
		}
	}
	switch r.typeName {
	case iotThing:
		return thingLine(r.id, r.name, v, attributes...)
	case namedQuery:
		return queryLine(r.id, v, attributes...)
	case aclAssociation:
		return resourceLine(r.id, r.typeName, "SubnetId: "+r.id+", NetworkAclId: "+v+" ", attributes...)
	}
	if r.name != "" {
		v += " , ContactListName: " + r.name
	}
	return resourceLine(r.id, r.typeName, "Description: "+v+" ", attributes...)
}

func (k sketch) has(id string) bool {
	return slices.ContainsFunc(k, func(r sketched) bool { return r.id == id })
}

func (k sketch) template() string {
	lines, outputs := make([]string, len(k)), make([]string, len(k))
	for i, r := range k {
		lines[i], outputs[i] = r.line(), fmt.Sprintf("%s: {Value: !Ref %[1]s }", r.id)
	}
	return resourcesOf(lines...) + "Outputs: {" + strings.Join(outputs, ", ") + "}\n"
}

// edited returns the sketch after a few random edits.
func (k sketch) edited(t *rapid.T) sketch {
	k = slices.Clone(k)
	pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
	ids := []string{"A", "B", "C", "D", "E"}
	for edits := rapid.IntRange(1, 4).Draw(t, "edits"); edits > 0 || len(k) < 3; edits-- {
		id := pick("id", ids...)
		i := slices.IndexFunc(k, func(r sketched) bool { return r.id == id })
		if i < 0 {
			added := sketched{id: id, typeName: pick("type", sketchTypes()...), text: "x"}
			if len(k) > 0 && rapid.IntRange(0, 3).Draw(t, "reads") < 3 {
				added.reads = k[len(k)-1].id
			}
			k = append(k, added)
			continue
		}
		switch r := &k[i]; pick("edit", "text", "name", "reads", "type", "remove", "after", "policies", "move") {
		case "text":
			r.text, r.reads = r.text+"x", ""
		case "name":
			r.name, r.typeName = pick("name", id+"1", id+"2", ""), pick("type", iotThing, contactList)
		case "reads":
			r.reads = pick("reads", ids...)
		case "type":
			r.typeName = pick("type", sketchTypes()...)
		case "after":
			r.after = pick("after", ids...)
		case "policies":
			r.deletionPolicy, r.replacePolicy = pick("deletion", "", "Retain", "RetainExceptOnCreate"), pick("replace", "", "Retain")
		case "move":
			k[0], k[i] = k[i], k[0]
		case "remove":
			k = slices.Delete(k, i, i+1)
		}
	}
	for i := range k {
		for _, target := range []*string{&k[i].reads, &k[i].after} {
			if !k[:i].has(*target) {
				*target = ""
			}
		}
	}
	return k
}
