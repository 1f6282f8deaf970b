//! `meldc doctor` finds a hook that its host would not start.

use serde_json::json;

use super::workplace::Workplace;

fn under(host: &str) -> Workplace {
    let place = Workplace::new();
    place.meldc("shop", &["init", host]).exits(0);
    place
}

fn real(place: &Workplace, name: &str) -> String {
    place.home.path(name).canonicalize().unwrap().to_str().unwrap().to_owned()
}

#[test]
fn claudes_strongest_switch_counts() {
    let place = under("claude");
    place.home.write(".gemini/settings.json", "{oops");
    place.home.write(".claude/settings.json", "\u{feff}{\r\n\"disableAllHooks\": true\r\n}");
    place.meldc("shop", &["doctor"]).exits(1).says("disableAllHooks");
    place.home.write("shop/.claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    place.meldc("shop", &["doctor"]).exits(0);
    place.home.write("shop/.claude/settings.local.json", "{oops");
    place.meldc("shop", &["doctor"]).exits(1).says("settings.local.json");
}

#[test]
fn a_subfolder_needs_the_users_hook_where_the_host_does_not_look_up() {
    for (host, status) in [("claude", 1), ("gemini", 1), ("codex", 0)] {
        under(host).meldc("shop/src", &["doctor"]).exits(status);
    }
    let place = under("claude");
    place.meldc("shop/src", &["doctor"]).says("--user");
    place.meldc("", &["init", "claude", "--user"]).exits(0);
    place.meldc("shop/src", &["doctor"]).exits(0).says("only your own hook");
    place.home.write("shop/rules/own.meld", "(forbiddenToDo * (run make))");
    place.expect("shop/src", &[("make", "deny"), ("ls", "allow")]);
}

#[test]
fn codex_must_trust_the_project_and_this_very_hook() {
    let place = under("codex");
    place.home.write(".codex/config.toml", "");
    place.meldc("shop", &["doctor"]).exits(1).says("does not trust this project");
    let shop = real(&place, "shop");
    place.append(".codex/config.toml", &format!("[projects.\"{shop}\"]\ntrust_level = \"trusted\"\n"));
    place.meldc("shop", &["doctor"]).exits(1).says("/hooks");

    // As Codex itself gives them for the installed entries.
    for (event, hash) in [
        ("pre_tool_use", "446522ad6a0c0df444930089d4553efaa3428cc0a4fa013f2d470bf714504d9b"),
        ("post_tool_use", "9d384e86ae2dc4d38aa52f823d83c2129b980bfeb2874c279c87d7ea8118d1bd"),
        ("user_prompt_submit", "acefb3cb99ef0721a20d659d3e3abf8e4c2e7729278b525978d9f369240d5381"),
    ] {
        let table = format!("[hooks.state.\"{shop}/.codex/hooks.json:{event}:0:0\"]");
        place.append(".codex/config.toml", &format!("{table}\ntrusted_hash = \"sha256:{hash}\"\n"));
    }
    place.meldc("shop", &["doctor"]).exits(0);
    let (config, hooks) = (place.read(".codex/config.toml"), place.read("shop/.codex/hooks.json"));
    for (more, fault) in
        [("enabled = false", "/hooks"), ("[features]\nhooks = false", "[features]"), ("[", "TOML")]
    {
        place.home.write(".codex/config.toml", format!("{config}{more}"));
        place.meldc("shop", &["doctor"]).exits(1).says(fault);
    }
    place.home.write(".codex/config.toml", config);
    place.home.write("shop/.codex/hooks.json", hooks.replace("60", "61"));
    place.meldc("shop", &["doctor"]).exits(1).says("/hooks");
}

#[test]
fn gemini_must_trust_the_folder() {
    let place = under("gemini");
    let (home, shop, src) = (real(&place, ""), real(&place, "shop"), real(&place, "shop/src"));
    for (list, status) in [
        (json!({}), 1),
        (json!({ &home: "TRUST_FOLDER" }), 0),
        (json!({ &src: "TRUST_PARENT" }), 0),
        (json!({ &src: "TRUST_FOLDER" }), 1),
        (json!({ &home: "TRUST_FOLDER", &shop: "DO_NOT_TRUST" }), 1),
    ] {
        place.home.write(".gemini/trustedFolders.json", list.to_string());
        place.meldc("shop", &["doctor"]).exits(status);
    }
    let mut settings = json!({ "security": { "folderTrust": { "enabled": false } } });
    place.home.write(".gemini/settings.json", settings.to_string());
    place.meldc("shop", &["doctor"]).exits(0);
    settings["hooksConfig"] = json!({ "disabled": ["meldc hook gemini --project || exit 2"] });
    place.home.write(".gemini/settings.json", settings.to_string());
    place.meldc("shop", &["doctor"]).exits(1).says("hooksConfig.disabled");
}

#[test]
fn the_last_call_is_the_hosts_and_never_a_trial() {
    let place = under("claude");
    place.meldc("shop", &["doctor"]).exits(0).says("last call: none yet");
    place.shell("shop", "ls");
    let time = place.meldc("shop", &["audit", "export"]).json_lines().pop().unwrap()["time"].take();
    assert_eq!(place.meldc("shop", &["doctor", "--format", "json"]).exits(0).json()["last_call"], time);
}
