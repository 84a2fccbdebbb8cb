package sam

import (
	"slices"
	"strconv"
	"strings"

	"updraft/events"
)

const policyVersion = "2012-10-17"

// role gathers the policies of a role that is to be generated.
type role struct {
	partition       string
	managed, inline []any
	// attached holds the managed policies, as canonical JSON.
	attached map[string]bool
}

func (t *transform) newRole() *role {
	return &role{partition: t.in.Partition, managed: []any{}, attached: map[string]bool{}}
}

// attach adds a managed policy, once.
func (p *role) attach(arn any) {
	if key := canonical(arn, ""); !p.attached[key] {
		p.attached[key], p.managed = true, append(p.managed, arn)
	}
}

// attachAWS adds one of AWS's policies, by its path and name.
func (p *role) attachAWS(name string) { p.attach(managedPolicyARN(p.partition, name)) }

// attachXRay adds the right to send traces, whose policy has another name outside the main partition.
func (p *role) attachXRay() {
	if p.partition == "aws" {
		p.attachAWS("AWSXrayWriteOnlyAccess")
	} else {
		p.attachAWS("AWSXRayDaemonWriteAccess")
	}
}

// grant adds an inline policy. Events of one kind share a name, and IAM would keep only the last policy of that name,
// so their statements are joined.
func (p *role) grant(policy object) {
	i := slices.IndexFunc(p.inline, func(other any) bool { return asObject(other)["PolicyName"] == policy["PolicyName"] })
	if i < 0 {
		p.inline = append(p.inline, policy)
	} else if canonical(p.inline[i], "") != canonical(policy, "") {
		push(child(asObject(p.inline[i]), "PolicyDocument"), "Statement", asList(child(policy, "PolicyDocument")["Statement"])...)
	}
}

func allow(action, resource any) object {
	return object{"Action": action, "Effect": "Allow", "Resource": resource}
}

func inlinePolicy(name string, statements ...any) object {
	return object{"PolicyName": name, "PolicyDocument": object{"Statement": statements}}
}

func versionedPolicy(name string, statements ...any) object {
	return object{"PolicyName": name, "PolicyDocument": policyDocument(statements...)}
}

func policyDocument(statements ...any) object {
	return object{"Version": policyVersion, "Statement": statements}
}

// trust is the policy that lets a service assume a role.
func trust(service string) object {
	return policyDocument(object{
		"Action": []any{"sts:AssumeRole"}, "Effect": "Allow", "Principal": object{"Service": []any{service + ".amazonaws.com"}},
	})
}

// addServiceRole generates a role for a service to assume, and returns its ARN.
func (r *resource) addServiceRole(id, service string, properties object) object {
	properties["AssumeRolePolicyDocument"] = trust(service)
	r.add(id, "AWS::IAM::Role", properties)
	return getAtt(id, "Arn")
}

// addOwnRole generates the role of a function or a state machine, with its Policies, and returns the resource.
func (r *resource) addOwnRole(p *role, service string, tags []any) object {
	f := r.properties
	for i, policy := range itemsOf(f.get("Policies")) {
		r.addPolicy(p, i, policy)
	}
	properties := f.pick("RolePath>Path PermissionsBoundary")
	properties["AssumeRolePolicyDocument"] = firstSet(f.get("AssumeRolePolicyDocument"), trust(service))
	properties["ManagedPolicyArns"], properties["Policies"], properties["Tags"] = p.managed, p.inline, tags
	return r.add(r.id+"Role", "AWS::IAM::Role", properties)
}

// ignoreRoleSettings warns of what applies only to a generated role.
func (r *resource) ignoreRoleSettings() {
	own := r.asWritten()
	for _, key := range []string{"Policies", "RolePath", "AssumeRolePolicyDocument"} {
		own.ignore(key, "the resource has a Role of its own, which SAM does not change; put it in that role")
	}
}

// ignoreUnusedBoundary warns of a PermissionsBoundary that bounds nothing, since no role was generated.
func (r *resource) ignoreUnusedBoundary() {
	if !slices.ContainsFunc(r.made, func(id string) bool { return asObject(r.resources[id])["Type"] == "AWS::IAM::Role" }) {
		r.asWritten().ignore("PermissionsBoundary", "the resource has a Role of its own, which SAM does not change; put it in that role")
	}
}

// addPolicy adds an item of Policies: a managed policy, a document or a policy template, perhaps under Fn::If.
func (r *resource) addPolicy(p *role, index int, policy any) {
	list, key := r.properties.at("Policies"), strconv.Itoa(index)
	if !list.wellFormedIf(key, policy) {
		return
	}
	var inline, managed bool
	v := eachBranch(policy, func(v any) any {
		if isString(v) || isCall(v) {
			if name := asString(v); name != "" && !strings.Contains(name, ":") && isCall(policy) {
				list.warn(key, events.CodeNotChecked, "has a policy's name inside Fn::If, where SAM does not look names up, so IAM gets it as it is written; give the policy's ARN")
			}
			managed = true
			return v
		}
		inline = true
		return object{"PolicyName": r.id + "RolePolicy" + key, "PolicyDocument": r.policyOf(list, key, v)}
	})
	switch name := asString(policy); {
	case inline && managed:
		list.fail(key, "has a managed policy in one branch of Fn::If and a document in the other; write two items, each with AWS::NoValue as its other branch")
	case inline:
		p.inline = append(p.inline, v)
	case managedPolicies()[[2]string{r.in.Partition, name}] != "":
		p.attach(managedPolicies()[[2]string{r.in.Partition, name}])
	default:
		if name != "" && !strings.Contains(name, ":") {
			list.warn(key, events.CodeNotChecked, "is not the name of an AWS managed policy that Updraft knows, so IAM gets it as it is written; give the policy's ARN")
		}
		p.attach(policy)
	}
}

// policyOf returns a policy document, or the one that a policy template stands for.
func (r *resource) policyOf(list fields, key string, v any) any {
	m := asObject(v)
	if _, is := m["Statement"]; is {
		return v
	}
	if len(m) != 1 {
		list.fail(key, "is not a policy; write the name or ARN of a managed policy, a document with a Statement, or one policy template")
		return nil
	}
	name := keys(m)[0]
	template, known := policyTemplates()[name]
	item := list.holding(key, m)
	if !known {
		item.fail(name, "is not one of SAM's policy templates%s", r.offer(name, keys(policyTemplates())))
		return nil
	}
	if !item.has(name) && len(template.Parameters) > 0 {
		item.fail(name, "needs values for %s; add them", strings.Join(template.Parameters, ", "))
	}
	item.checkKind(name, item.get(name), "=map")
	given := item.at(name)
	for _, parameter := range template.Parameters {
		if given.exists() && !given.has(parameter) {
			given.report(parameter, events.CodeMissingProperty, "is required; add it")
		}
	}
	// SAM's own examples pass more than a template takes.
	for parameter := range given.m {
		if !slices.Contains(template.Parameters, parameter) {
			given.ignore(parameter, "the policy template has no such parameter, so it does not narrow the policy; remove it")
		}
	}
	document, _ := rewrite(template.Definition, func(v any) (any, bool) {
		return given.get(refName(v)), given.has(refName(v))
	})
	return document
}
