package sam

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"updraft/events"
)

const connectorShape = "Destination:=map|list! Permissions:=list! Source:=map!"

// embeddedConnectors reads the Connectors attribute of a resource, which is their source.
func (t *transform) embeddedConnectors(owner string, written object) (connectors []*resource) {
	holder := t.newResource(owner, "", written, Origin{owner, []string{"Resources", owner}}).top()
	holder.checkKind("Connectors", written["Connectors"], "=map")
	all := holder.at("Connectors")
	for _, name := range keys(all.m) {
		entry := all.entry(name, "Properties:=map! Condition:=string DependsOn Metadata DeletionPolicy UpdateReplacePolicy")
		f := entry.at("Properties").check("Destination:=map|list! Permissions:=list! SourceReference")
		if _, taken := t.written[owner+name]; taken {
			entry.report("", events.CodeDuplicateKey, "is a connector with the id "+owner+name+", which the template already has; rename one of the two")
		} else if f.exists() {
			source := f.open("SourceReference", "Qualifier").pick("Qualifier")
			source["Id"] = owner
			r := t.newResource(owner+name, "Connector", entry.m, holder.r.locate(entry.path))
			r.label, r.properties.m = "Connectors."+name+".", f.pick("Destination Permissions")
			r.properties.m["Source"] = source
			connectors = append(connectors, r)
		}
	}
	return connectors
}

func expandConnector(r *resource) {
	f := r.properties
	permissions, source := permissionsOf(f), f.open("Source", endpointShape)
	destinations := f.items("Destination", endpointShape)
	if f.at("Destination").exists() {
		destinations = append(destinations, f.open("Destination", endpointShape))
	} else if len(destinations) == 0 {
		f.fail("Destination", "is empty; name what the source may use")
	}
	from, sound := r.endpointOf(source)
	for i, destination := range destinations {
		suffix := ""
		if len(destinations) > 1 {
			suffix = "Destination" + strconv.Itoa(i)
		}
		if to, ok := r.endpointOf(destination); ok && sound && len(permissions) > 0 {
			r.connect(r.id, destination, r.withRuleRole(from, to), to, permissions, suffix)
		}
	}
	r.replaced[r.id] = r.made
}

func permissionsOf(f fields) (permissions []string) {
	for _, item := range asList(f.get("Permissions")) {
		if permissions = append(permissions, asString(item)); item != "Read" && item != "Write" {
			permissions = nil
			break
		}
	}
	if len(permissions) == 0 {
		f.fail("Permissions", "must list Read, Write or both; write them out")
	}
	slices.Sort(permissions)
	return slices.Compact(permissions)
}

// connection is the access of one source to one destination.
type connection struct {
	*resource
	// name is the connector's id, and at where its errors go.
	name     string
	at       fields
	from, to endpoint
}

// connect generates the policy or the permissions that let a source use a destination.
func (r *resource) connect(name string, at fields, from, to endpoint, permissions []string, suffix string) {
	profile, known := connectorProfiles()[from.kind+" "+to.kind]
	if !known {
		at.fail("", "cannot be connected: SAM has no connector from %.80s to %.80s; check the types, or write the policy out", from.kind, to.kind)
		return
	}
	valid := profile.ValidAccessCategories
	if slices.ContainsFunc(permissions, func(p string) bool { return profile.AccessCategories[p] == nil }) ||
		valid != nil && !slices.ContainsFunc(valid, func(set []string) bool { return slices.Equal(set, permissions) }) {
		at.fail("", "cannot be connected with these Permissions; from %s to %s, use %s", from.kind, to.kind, profile.choices())
		return
	}
	c := connection{r, name, at, from, to}
	holder, side := to, "Destination"
	if profile.SourcePolicy {
		holder, side = from, "Source"
	}
	var statements []any
	for _, permission := range permissions {
		access := copyOf(c.fillIn(profile.AccessCategories[permission]))
		if statements = append(statements, asList(access["Statement"])...); profile.Type == "AWS_LAMBDA_PERMISSION" {
			access["FunctionName"] = c.need(holder, side, "Arn")
			c.addGrant(name+permission+"LambdaPermission"+suffix, "AWS::Lambda::Permission", access)
		}
	}
	properties := object{"PolicyDocument": policyDocument(statements...)}
	switch profile.Type {
	case "AWS_SQS_QUEUE_POLICY":
		properties["Queues"] = []any{c.need(holder, side, "QueueUrl")}
		c.addGrant(name+"QueuePolicy"+suffix, "AWS::SQS::QueuePolicy", properties)
	case "AWS_SNS_TOPIC_POLICY":
		properties["Topics"] = []any{c.need(holder, side, "Arn")}
		c.addGrant(name+"TopicPolicy"+suffix, "AWS::SNS::TopicPolicy", properties)
	case "AWS_IAM_ROLE_MANAGED_POLICY":
		properties["Roles"] = []any{c.need(holder, side, "RoleName")}
		c.addGrant(name+"Policy"+suffix, "AWS::IAM::ManagedPolicy", properties)
		for _, id := range c.dependents(profile.DependedBy) {
			dependOn(r.edit(id), name+"Policy"+suffix)
		}
	}
}

func (p connectorProfile) choices() string {
	if p.ValidAccessCategories == nil {
		return strings.Join(keys(p.AccessCategories), " or ")
	}
	var sets []string
	for _, set := range p.ValidAccessCategories {
		sets = append(sets, "["+strings.Join(set, ", ")+"]")
	}
	return strings.Join(sets, " or ")
}

func (c connection) addGrant(id, resourceType string, properties object) {
	var made object
	if c.kind == "Connector" {
		made = c.addMain(id, resourceType, properties)
	} else {
		made = c.add(id, resourceType, properties)
	}
	metadata := copyOf(made["Metadata"])
	metadata["aws:sam:connectors"] = object{c.name: object{
		"Source": object{"Type": firstSet(c.from.written, c.from.kind)}, "Destination": object{"Type": firstSet(c.to.written, c.to.kind)},
	}}
	made["Metadata"] = metadata
}

// need returns something that the policy must know of one side.
func (c connection) need(e endpoint, side, key string) any {
	if e.values[key] == nil {
		c.at.fail("", "cannot be connected without the %s of the %s; name that resource by its Type and give its %[1]s, or give it a role of this template", key, strings.ToLower(side))
	}
	return e.values[key]
}

var placeholder = regexp.MustCompile(`%\{(Source|Destination)\.(\w+)\}`)

// fillIn puts the two sides into a part of a profile.
func (c connection) fillIn(v any) any {
	v, _ = rewrite(v, func(v any) (any, bool) {
		text, variables := asString(v), object{}
		for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
			side := c.from
			if match[1] == "Destination" {
				side = c.to
			}
			if variables[match[1]+match[2]] = c.need(side, match[1], match[2]); match[0] == text {
				return variables[match[1]+match[2]], true
			}
		}
		if len(variables) > 0 {
			return subWith(placeholder.ReplaceAllString(text, "$${$1$2}"), variables), true
		}
		return sub(text), strings.Contains(text, "${")
	})
	return v
}

// dependents lists the resources that AWS checks the access of when they are created.
func (c connection) dependents(dependedBy string) []string {
	switch {
	case c.from.id == "":
	case dependedBy == "SOURCE":
		return []string{c.from.id}
	case dependedBy == "DESTINATION_EVENT_SOURCE_MAPPING":
		if c.mappings == nil {
			c.indexMappings()
		}
		return c.mappings[[2]string{c.to.id, c.from.id}]
	}
	return nil
}

func (t *transform) indexMappings() {
	t.mappings = map[[2]string][]string{}
	for id := range t.resources {
		if resource := asObject(t.resources[id]); resource["Type"] == "AWS::Lambda::EventSourceMapping" {
			properties := asObject(resource["Properties"])
			key := [2]string{referredID(properties["FunctionName"]), referredID(properties["EventSourceArn"])}
			if key[0] != "" {
				t.mappings[key] = append(t.mappings[key], id)
			}
		}
	}
}
