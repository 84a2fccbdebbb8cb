package elbv2

import (
	"maps"
	"strconv"
	"strings"

	"updraft/providers/internal/kit"
)

type attribute struct {
	Key   string  `cfn:",required"`
	Value *string `default:""`
}

// attributeAPI is how a type's list of attributes is read and written.
type attributeAPI[P any] struct {
	property string
	field    func(*P) *[]attribute
	// defaults has the values of a new resource, as the API reference gives them. There is no call that resets one.
	defaults func(*P) map[string]string
	// refusesEmpty is set if an empty value fails the whole call. An attribute that starts out empty then keeps its last
	// value, which has no effect by itself.
	refusesEmpty bool
	describe     func(*kit.Call[client, P]) (map[string]string, error)
	modify       func(*kit.Call[client, P], map[string]string) error
}

func (a attributeAPI[P]) setting() kit.Setting[client, P] {
	return kit.Setting[client, P]{On: []string{a.property}, Put: a.put, Read: a.read}
}

func (a attributeAPI[P]) declared(p *P) map[string]string {
	values := map[string]string{}
	for _, each := range *a.field(p) {
		values[each.Key] = kit.Or(each.Value, "")
	}
	return values
}

// put sends all that is declared, since AWS checks some attributes against others of the same call.
func (a attributeAPI[P]) put(c *kit.Call[client, P]) error {
	values, defaults := a.declared(c.Props), a.defaults(c.Props)
	needed := !c.Creating()
	for key, value := range values {
		standard, known := defaults[key]
		needed = needed || !known || value != standard
	}
	_, removed := kit.Diff(c, a.declared)
	for _, key := range removed {
		if standard, known := defaults[key]; known {
			values[key] = standard
		} else {
			c.Warn("The attribute %s of %s keeps its value, because its default is not known. Declare the value that it should have.", key, c.Name)
		}
	}
	if a.refusesEmpty {
		maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	}
	if !needed || len(values) == 0 {
		return nil
	}
	return a.modify(c, values)
}

// read gives the declared attributes, and those that are known to be off their default.
func (a attributeAPI[P]) read(c *kit.Call[client, P], p *P) error {
	live, err := a.describe(c)
	declared, defaults := a.declared(c.Props), a.defaults(p)
	maps.DeleteFunc(live, func(key, value string) bool {
		_, isDeclared := declared[key]
		standard, known := defaults[key]
		return !isDeclared && (!known || value == standard || a.refusesEmpty && standard == "")
	})
	for key := range live {
		if value, isDeclared := declared[key]; a.refusesEmpty && isDeclared && value == "" {
			live[key] = ""
		}
	}
	*a.field(p) = kit.To[[]attribute](live)
	return err
}

func balancerDefaults(p *balancerProperties) map[string]string {
	defaults := map[string]string{
		"deletion_protection.enabled": "false",
		"ipv6.deny_all_igw_traffic":   strconv.FormatBool(p.Scheme == "internal"),
		"zonal_shift.config.enabled":  "false",

		"idle_timeout.timeout_seconds":                             "60",
		"client_keep_alive.seconds":                                "3600",
		"routing.http.desync_mitigation_mode":                      "defensive",
		"routing.http.drop_invalid_header_fields.enabled":          "false",
		"routing.http.preserve_host_header.enabled":                "false",
		"routing.http.x_amzn_tls_version_and_cipher_suite.enabled": "false",
		"routing.http.x_amzn_tls_kx.enabled":                       "false",
		"routing.http.xff_client_port.enabled":                     "false",
		"routing.http.xff_header_processing.mode":                  "append",
		"routing.http2.enabled":                                    "true",
		"waf.fail_open.enabled":                                    "false",

		"dns_record.client_routing_policy":       "any_availability_zone",
		"secondary_ips.auto_assigned.per_subnet": "0",
	}
	if !p.isApplication() { // An application balancer's cannot be changed.
		defaults["load_balancing.cross_zone.enabled"] = "false"
	}
	// The reference says true for any internal balancer, but the attribute only has a meaning with IPv6.
	if p.Scheme == "internal" && !strings.HasPrefix(p.IPAddressType, "dualstack") {
		delete(defaults, "ipv6.deny_all_igw_traffic")
	}
	for _, log := range []string{"access_logs", "connection_logs", "health_check_logs"} {
		defaults[log+".s3.enabled"], defaults[log+".s3.bucket"], defaults[log+".s3.prefix"] = "false", "", ""
	}
	return defaults
}

func groupDefaults(p *groupProperties) map[string]string {
	defaults := map[string]string{
		"deregistration_delay.timeout_seconds": "300",
		"stickiness.enabled":                   "false",
		"load_balancing.cross_zone.enabled":    "use_load_balancer_configuration",

		"target_group_health.dns_failover.minimum_healthy_targets.count":                 "1",
		"target_group_health.dns_failover.minimum_healthy_targets.percentage":            "off",
		"target_group_health.unhealthy_state_routing.minimum_healthy_targets.count":      "1",
		"target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage": "off",
	}
	switch p.Protocol {
	case "", "HTTP", "HTTPS":
		maps.Copy(defaults, map[string]string{
			"stickiness.type":                                   "lb_cookie",
			"stickiness.app_cookie.cookie_name":                 "",
			"stickiness.app_cookie.duration_seconds":            "86400",
			"stickiness.lb_cookie.duration_seconds":             "86400",
			"load_balancing.algorithm.type":                     "round_robin",
			"load_balancing.algorithm.anomaly_mitigation":       "off",
			"slow_start.duration_seconds":                       "0",
			"lambda.multi_value_headers.enabled":                "false",
			"waf.http2.traffic_inspection_behavior":             "inspect_immediately",
			"routing.http2.rst_stream_error_forwarding.enabled": "false",
		})
	case "GENEVE":
		maps.Copy(defaults, map[string]string{
			"stickiness.type":                          "source_ip_dest_ip_proto",
			"target_failover.on_deregistration":        "no_rebalance",
			"target_failover.on_unhealthy":             "no_rebalance",
			"send_tcp_reset.on_deregistration.enabled": "false",
			"send_tcp_reset.on_unhealthy.enabled":      "false",
		})
	default:
		streams := p.Protocol == "TCP" || p.Protocol == "TLS"
		maps.Copy(defaults, map[string]string{
			"stickiness.type":                                              "source_ip",
			"proxy_protocol_v2.enabled":                                    "false",
			"deregistration_delay.connection_termination.enabled":          strconv.FormatBool(!streams),
			"preserve_client_ip.enabled":                                   strconv.FormatBool(!streams || p.TargetType != "ip"),
			"target_health_state.unhealthy.connection_termination.enabled": "true",
			"target_health_state.unhealthy.draining_interval_seconds":      "0",
		})
	}
	return defaults
}
