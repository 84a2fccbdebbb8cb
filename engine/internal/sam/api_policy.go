package sam

import (
	"regexp"
)

const resourcePolicyShape = `AwsAccountBlacklist AwsAccountWhitelist CustomStatements IntrinsicVpcBlacklist:=list IntrinsicVpcWhitelist:=list
	IntrinsicVpceBlacklist:=list IntrinsicVpceWhitelist:=list IpRangeBlacklist IpRangeWhitelist SourceVpcBlacklist:=list SourceVpcWhitelist:=list`

var vpcID = regexp.MustCompile(`^vpc(e?)-`)

// addResourcePolicy adds the ResourcePolicy of an API or an event to the document's, for the methods that these paths have so far.
func (a *api) addResourcePolicy(auth fields, paths []string) {
	policy := auth.open("ResourcePolicy", resourcePolicyShape)
	rules := policyRules(policy)
	for _, path := range paths {
		var methods []any
		for _, item := range a.pathItems(path) {
			for _, key := range keys(item.m) {
				if method := methodKey(key); isMethod(method) {
					methods = append(methods, subWith("execute-api:/${__Stage__}/"+methodPattern(method)+pathPattern(path), a.properties.pick("StageName>__Stage__")))
				}
			}
		}
		for _, rule := range rules {
			statement := copyOf(rule)
			statement["Action"], statement["Resource"] = "execute-api:Invoke", methods
			if len(methods) > 0 {
				a.addStatements(statement)
			}
		}
	}
	if policy.has("CustomStatements") {
		a.addStatements(policy.get("CustomStatements"))
	}
}

// policyRules returns the statements that a policy's lists stand for, without their action and resource.
func policyRules(policy fields) (rules []object) {
	for _, list := range [][2]string{{"AwsAccountWhitelist", "Allow"}, {"AwsAccountBlacklist", "Deny"}} {
		if accounts := policy.get(list[0]); isSet(accounts) {
			rules = append(rules, object{"Effect": list[1], "Principal": object{"AWS": itemsOf(accounts)}})
		}
	}
	denyIf := func(operator string, test object) {
		if len(compact(test)) > 0 {
			rules = append(rules, object{"Effect": "Allow", "Principal": "*"}, object{"Effect": "Deny", "Principal": "*", "Condition": object{operator: test}})
		}
	}
	denyIf("NotIpAddress", object{"aws:SourceIp": firstSet(itemsOf(policy.get("IpRangeWhitelist")))})
	denyIf("IpAddress", object{"aws:SourceIp": firstSet(itemsOf(policy.get("IpRangeBlacklist")))})
	for _, list := range [][2]string{{"Blacklist", "StringEquals"}, {"Whitelist", "StringNotEquals"}} {
		test := object{}
		for _, id := range asList(policy.get("SourceVpc" + list[0])) {
			if match := vpcID.FindStringSubmatch(asString(id)); match != nil {
				push(test, "aws:SourceVpc"+match[1], id)
			} else {
				policy.fail("SourceVpc"+list[0], "may list only ids that start with vpc- or vpce-; put a function under IntrinsicVpc%s or IntrinsicVpce%[1]s", list[0])
			}
		}
		for _, kind := range []string{"Vpc", "Vpce"} {
			push(test, "aws:Source"+kind, asList(policy.get("Intrinsic"+kind+list[0]))...)
		}
		denyIf(list[1], test)
	}
	return rules
}

// addStatements adds a statement or a list of them to the document's policy, each once. A lone first one stays out of a list.
func (a *api) addStatements(statements any) {
	if !a.spend(statements) {
		return
	}
	policy := a.section("x-amazon-apigateway-policy")
	policy["Version"] = policyVersion
	if len(a.statements) == 0 {
		for _, statement := range itemsOf(policy["Statement"]) {
			a.statements[canonical(statement, "")] = true
		}
	}
	_, isList := statements.([]any)
	for _, statement := range itemsOf(statements) {
		switch key := canonical(statement, ""); {
		case a.statements[key]:
		case policy["Statement"] == nil && !isList:
			a.statements[key], policy["Statement"] = true, statement
		default:
			a.statements[key], policy["Statement"] = true, append(itemsOf(policy["Statement"]), statement)
		}
	}
}
