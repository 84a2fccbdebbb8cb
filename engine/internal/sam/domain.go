package sam

import (
	"maps"
	"strings"

	"updraft/events"
)

const (
	domainShape = `BasePath:=string|list CertificateArn! DomainName! EndpointConfiguration MutualTlsAuthentication
		OwnershipVerificationCertificateArn Route53 SecurityPolicy `
	route53Shape = `DistributionDomainName EvaluateTargetHealth HostedZoneId HostedZoneName IpV6 Region SeparateRecordSetGroup:=bool
		SetIdentifier VpcEndpointDomainName VpcEndpointHostedZoneId`
	// cloudFrontZone is the hosted zone of every CloudFront distribution.
	cloudFrontZone = "Z2FDTNDATAQYW2"
)

// addRestDomain generates a REST API's custom domain, with its mappings and records.
func (a *api) addRestDomain() {
	domain := a.properties.open("Domain", domainShape+"AccessAssociation EndpointAccessMode IpAddressType NormalizeBasePath Policy")
	if !domain.exists() {
		return
	}
	kind := asString(firstSet(domain.oneOf("EndpointConfiguration", "REGIONAL", "EDGE", "PRIVATE"), "REGIONAL"))
	properties, endpoint := domain.pick("CertificateArn DomainName EndpointAccessMode SecurityPolicy"), domain.pick("IpAddressType")
	endpoint["Types"], properties["EndpointConfiguration"] = []any{kind}, endpoint
	version, domainKey := "", "DomainName"
	if kind == "PRIVATE" {
		version, domainKey, properties["Policy"] = "V2", "DomainNameArn", domain.get("Policy")
		domain.ignore("MutualTlsAuthentication", "a private domain has no mutual TLS; remove it")
	} else {
		properties["MutualTlsAuthentication"] = truststore(domain)
		maps.Copy(properties, domain.pick("OwnershipVerificationCertificateArn"))
		domain.ignore("Policy", "only a private domain has one; remove it")
		domain.ignore("AccessAssociation", "only a private domain has one; remove it")
	}
	if kind == "REGIONAL" {
		properties["RegionalCertificateArn"], properties["CertificateArn"] = properties["CertificateArn"], nil
	}
	id := hashed("ApiGatewayDomainName"+version, domain.get("DomainName"))
	a.addDomain(id, "AWS::ApiGateway::DomainName"+version, properties)
	a.expose("DomainName"+version, id)

	if !domain.isOff("NormalizeBasePath") {
		domain.takenForTrue("NormalizeBasePath")
	}
	for _, path := range basePaths(domain) {
		mapping, name := object{domainKey: ref(id), "RestApiId": ref(a.id), "Stage": ref(a.stageID)}, alphanumeric(asString(path))
		if mapping["BasePath"] = path; path != nil && !domain.isOff("NormalizeBasePath") {
			mapping["BasePath"] = name
		}
		a.add(a.id+name+"BasePathMapping", "AWS::ApiGateway::BasePathMapping"+version, mapping)
	}
	if access := domain.open("AccessAssociation", "VpcEndpointId!"); access.exists() && kind == "PRIVATE" {
		a.add(hashed("DomainNameAccessAssociation", []any{access.get("VpcEndpointId"), id}), "AWS::ApiGateway::DomainNameAccessAssociation", object{
			"DomainNameArn": ref(id), "AccessAssociationSourceType": "VPCE", "AccessAssociationSource": access.get("VpcEndpointId"),
		})
	}
	a.addRecords(domain, id, kind)
}

// addV2Domain generates the custom domain of an HTTP or WebSocket API.
func (r *resource) addV2Domain(stageID string, tags object) {
	domain := r.properties.filled("Domain").open("Domain", domainShape)
	if !domain.exists() {
		return
	}
	domain.oneOf("EndpointConfiguration", "REGIONAL")
	config := domain.pick("CertificateArn OwnershipVerificationCertificateArn SecurityPolicy")
	config["EndpointType"] = "REGIONAL"
	id := hashed("ApiGatewayDomainNameV2", domain.get("DomainName"))
	r.addDomain(id, "AWS::ApiGatewayV2::DomainName", object{
		"DomainName": domain.get("DomainName"), "DomainNameConfigurations": []any{config}, "MutualTlsAuthentication": truststore(domain), "Tags": tags,
	})
	r.expose("DomainName", id)
	for _, path := range basePaths(domain) {
		if path != nil {
			path = strings.Trim(asString(path), "/")
		}
		r.add(r.id+alphanumeric(asString(path))+"ApiMapping", "AWS::ApiGatewayV2::ApiMapping", object{
			"ApiId": ref(r.id), "DomainName": ref(id), "Stage": ref(stageID), "ApiMappingKey": path,
		})
	}
	r.addRecords(domain, id, "REGIONAL")
}

// addDomain generates a domain name. APIs that share one give it the settings of the last.
func (r *resource) addDomain(id, resourceType string, properties object) {
	if other, generated := r.result.Origins[id]; generated {
		before, after := copyOf(asObject(r.resources[id])["Properties"]), compact(copyOf(properties))
		if before["Tags"], after["Tags"] = nil, nil; canonical(before, "") != canonical(after, "") {
			r.properties.warn("Domain", events.CodeSettingIgnored, "has the same name as that of "+other.Resource+", whose settings it replaces; make them equal")
		}
		delete(r.result.Origins, id)
	}
	r.add(id, resourceType, properties)
}

func truststore(domain fields) object {
	given := domain.open("MutualTlsAuthentication", "TruststoreUri TruststoreVersion")
	if len(given.m) == 0 {
		return nil
	}
	return compact(object{"TruststoreUri": firstSet(given.get("TruststoreUri")), "TruststoreVersion": firstSet(given.get("TruststoreVersion"))})
}

// basePaths returns the paths to map, or one nil for the whole domain.
func basePaths(domain fields) []any {
	if !isSet(domain.get("BasePath")) {
		return []any{nil}
	}
	paths := itemsOf(domain.get("BasePath"))
	for _, path := range paths {
		if !isString(path) {
			domain.fail("BasePath", "must list only strings, since they go into logical ids; write each out, or Ref a parameter that has a value")
		}
	}
	return paths
}

// addRecords points the domain's name at it. The domains of one hosted zone share a group of records.
func (r *resource) addRecords(domain fields, domainID, kind string) {
	dns := domain.open("Route53", route53Shape)
	if !dns.exists() {
		return
	}
	if !dns.has("HostedZoneId") && !dns.has("HostedZoneName") {
		dns.either("HostedZoneId", "HostedZoneName")
	}
	alias := dns.pick("EvaluateTargetHealth")
	switch kind {
	case "EDGE":
		alias["DNSName"], alias["HostedZoneId"] = firstSet(dns.get("DistributionDomainName"), getAtt(domainID, "DistributionDomainName")), cloudFrontZone
	case "PRIVATE":
		if !dns.has("VpcEndpointDomainName") || !dns.has("VpcEndpointHostedZoneId") {
			dns.fail("", "needs VpcEndpointDomainName and VpcEndpointHostedZoneId for a private domain; add them")
		}
		maps.Copy(alias, dns.pick("VpcEndpointDomainName>DNSName VpcEndpointHostedZoneId>HostedZoneId"))
	default:
		alias["DNSName"], alias["HostedZoneId"] = getAtt(domainID, "RegionalDomainName"), getAtt(domainID, "RegionalHostedZoneId")
		dns.ignore("DistributionDomainName", "only an EDGE domain has a distribution; remove it")
	}
	zone := firstSet(dns.get("HostedZoneId"), dns.get("HostedZoneName"))
	if dns.is("SeparateRecordSetGroup") {
		zone = []any{zone, domain.get("DomainName")}
	}
	id := hashed("RecordSetGroup", zone)
	other, generated := r.result.Origins[id]
	if generated && r.kind == "WebSocketApi" {
		dns.warn("", events.CodeSettingIgnored, "takes the place of the records of "+other.Resource+", which has the same zone, as it does in SAM; set SeparateRecordSetGroup to keep both")
		delete(r.result.Origins, id)
		generated = false
	}
	if !generated {
		r.add(id, "AWS::Route53::RecordSetGroup", dns.pick("HostedZoneId HostedZoneName"))
	} else if asString(asObject(r.resources[id])["Condition"]) != r.condition() {
		dns.warn("", events.CodeSettingIgnored, "adds its records to those of "+other.Resource+", so they exist when that API does, whatever this one's Condition; set SeparateRecordSetGroup")
	}
	dns.takenForTrue("IpV6")
	for _, recordType := range []string{"A", "AAAA"} {
		record := dns.pick("Region SetIdentifier")
		record["Name"], record["Type"], record["AliasTarget"] = domain.get("DomainName"), recordType, alias
		if recordType == "A" || isSet(dns.get("IpV6")) {
			push(child(r.edit(id), "Properties"), "RecordSets", record)
		}
	}
}
