package security

import (
	"cmp"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// rules reads the rules of a security group, or a rule that stands alone.
func rules(r Resource) []fact {
	var facts []fact
	for _, way := range ruleDirections {
		var list []any
		switch r.Type {
		case securityGroupType:
			list = itemsOf(r.Properties[way.property])
		case way.typeName:
			list = []any{r.Properties}
		}
		for _, rule := range list {
			facts = append(facts, ruleFact(rule, way))
		}
	}
	return facts
}

func ruleFact(rule any, way ruleDirection) fact {
	fields, isMap := rule.(map[string]any)
	if !isMap {
		return simple(events.SecurityNetwork, grants, way.word+canonical(rule), way.word+" "+display(rule))
	}
	kind := events.SecurityNetwork
	var peers, groups []term
	for _, key := range peerProperties {
		peers = append(peers, termsOf(fields[key])...)
	}
	for _, peer := range peers {
		if way.inbound && everywhere(peer.text) {
			kind = events.SecurityPublic
		}
	}
	for _, key := range []string{"GroupId", "GroupName"} {
		groups = append(groups, termsOf(fields[key])...)
	}
	traffic, peer, group := trafficOf(fields), merged(peers), merged(groups)
	return simple(kind, grants, way.word+traffic.key+peer.key+group.key,
		way.word+" "+traffic.text+clause(" "+way.preposition+" ", peer.text)+clause(", for ", group.text))
}

// trafficOf reads a rule's protocol and ports. EC2 ignores the ports of a rule for all protocols.
func trafficOf(fields map[string]any) term {
	given, _ := value.Text(value.Reveal(fields["IpProtocol"]))
	protocol := cmp.Or(protocolNames[given], strings.ToLower(given))
	t := term{protocol, protocol}
	if value.HasSecret(fields["IpProtocol"]) {
		t.text = events.SecretText
	}
	if from, to := fields["FromPort"], fields["ToPort"]; given != "-1" && (from != nil || to != nil) {
		t.key, t.text = t.key+canonical(from)+canonical(to), t.text+" "+display(from)
		if !value.Equal(from, to) || value.HasSecret(to) {
			t.text += " to " + display(to)
		}
	}
	return t
}

// everywhere reports whether a range of addresses is all of them, or half.
func everywhere(cidr string) bool {
	return strings.HasSuffix(cidr, "/0") || strings.HasSuffix(cidr, "/1")
}
