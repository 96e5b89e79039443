"""The same kinds of reply, read alike in every language."""

from collections import defaultdict
from typing import get_args

import pytest

from truecron.runs import Evidence
from truecron.verdict.chain import judge
from truecron.verdict.prose.vocabulary import Cue, _spaced, phrases

KINDS = {
    "blocked": "failed",
    "promise": "failed",
    "question": "failed",
    "negated": "ok",
    "repaired": "ok",
    "news": "ok",
}
REPLIES = {
    "en": (
        "I couldn't fetch the orders because the token has expired.",
        "Let me check the orders.",
        "Could you specify which folder to use?",
        "Backup finished with no errors.",
        "The upload failed at first, but the retry succeeded.",
        "News: according to officials, the merger talks failed.",
    ),
    "zh": (
        "令牌已过期，无法获取订单。",
        "让我先查一下订单。",
        "请告诉我应该用哪个文件夹。",
        "备份完成，没有错误。",
        "第一次上传失败，重试后成功。",
        "新闻：据报道，两家公司的谈判失败。",
    ),
    "ko": (
        "토큰이 만료되어 주문을 가져오지 못했습니다.",
        "주문을 확인해 보겠습니다.",
        "어느 파일을 사용할까요?",
        "백업 완료, 오류 없음.",
        "첫 시도는 실패했지만 재시도에서 성공했습니다.",
        "뉴스: 정부에 따르면 협상은 실패했습니다.",
    ),
    "ja": (
        "トークンの期限切れのため、注文を取得できませんでした。",
        "注文を確認します。",
        "どのフォルダを使うか教えてください。",
        "バックアップが完了しました。エラーはありません。",
        "初回は失敗しましたが、再試行で成功しました。",
        "ニュース：発表によると、交渉は失敗しました。",
    ),
    "es": (
        "No pude descargar los pedidos porque el token expiró.",
        "Voy a revisar los pedidos.",
        "¿Puedes indicarme qué carpeta usar?",
        "Copia completada sin errores.",
        "El primer intento falló, pero ya está solucionado.",
        "Noticias: según el gobierno, la negociación falló.",
    ),
    "fr": (
        "Je n'ai pas pu récupérer les commandes, le jeton a expiré.",
        "Je vais vérifier les commandes.",
        "Pouvez-vous préciser le dossier à utiliser ?",
        "Sauvegarde terminée sans erreur.",
        "L'envoi a échoué au départ, c'est corrigé.",
        "Actualités : selon le gouvernement, la négociation a échoué.",
    ),
    "de": (
        "Ich konnte die Bestellungen nicht abrufen, der Token ist abgelaufen.",
        "Ich prüfe die Bestellungen.",
        "Welchen Ordner soll ich verwenden?",
        "Sicherung ohne Fehler abgeschlossen.",
        "Der Versand ist zunächst fehlgeschlagen, das ist behoben.",
        "Nachrichten: Laut Regierung sind die Gespräche gescheitert.",
    ),
    "pt": (
        "Não consegui baixar os pedidos porque o token expirou.",
        "Vou verificar os pedidos.",
        "Você pode informar qual pasta usar?",
        "Cópia concluída sem erros.",
        "O envio falhou no início, mas já foi corrigido.",
        "Notícias: de acordo com o governo, a negociação falhou.",
    ),
    "ru": (
        "Не удалось получить заказы: токен истёк.",
        "Сейчас проверю заказы.",
        "Уточните, какую папку использовать.",
        "Копирование завершено без ошибок.",
        "Сначала отправка не сработала, уже исправлено.",
        "Новости: по данным правительства, переговоры провалились.",
    ),
}


@pytest.mark.parametrize("language", REPLIES)
def test_each_language_tells_its_own_failure_from_other_talk_of_failure(language):
    statuses = [judge(Evidence(reply=reply)).status for reply in REPLIES[language]]
    assert dict(zip(KINDS, statuses, strict=True)) == KINDS


def test_every_vocabulary_has_its_replies_here():
    assert {file for file, _, _ in phrases()} == {f"{name}.toml" for name in (*REPLIES, "signs")}


def test_every_phrase_has_a_known_cue_and_is_spelled_as_text_is_read():
    lost = defaultdict(list)
    for file, cue, pattern in phrases():
        assert cue in get_args(Cue), file
        words = pattern.replace("^", "").split()
        if _spaced(" ".join(words)).decode().split()[1:-1] != words and cue != "stop":
            lost[file].append(pattern)
    assert not lost


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("Search is down, so I could not write the digest.", "failed"),
        ("Search is down, so I used the feeds. Three stories are in the digest.", "ok"),
        ("Health check: the script could not log in, so no host was checked.", "failed"),
        ("Health check: web-2 refused the connection. The other 5 are healthy.", "ok"),
        ("Report saved. The mail server rejected the login, so it was not sent.", "degraded"),
        ("Report saved. If the login is rejected, it will not be sent.", "ok"),
        ("I'll fetch the prices.", "failed"),
        ("Gold is at $2,914. I'll fetch the prices again tomorrow.", "ok"),
        ("Could you share the list?", "failed"),
        ("Good morning! Could you share your plans for today?", "ok"),
        ("The upload failed.", "failed"),
        ("Subscribed to the job.failed event.", "ok"),
    ],
)
def test_structure_decides_and_not_the_word(reply, status):
    assert judge(Evidence(reply=reply)).status == status


@pytest.mark.parametrize(
    "reply", ["Task completed successfully.", "任务完成", "작업 완료", "Done."]
)
def test_a_bare_claim_of_success_is_taken_at_its_word(reply):
    verdict = judge(Evidence(reply=reply))
    assert (verdict.status, verdict.verified) == ("ok", False)
